core_sources += files('allocations.c', 'context.c', 'decode.c', 'devices.c', 'encode.c', 'file.c', 'header.c', 'image.c',
  'info.c', 'init.c', 'memory.c', 'ticket.c', 'tile_writer.c', 'transform.c')
