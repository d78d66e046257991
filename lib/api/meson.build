core_sources += files('allocations.c', 'context.c', 'decode.c', 'devices.c', 'encode.c', 'file.c', 'image.c', 'info.c',
  'init.c', 'memory.c', 'ticket.c', 'transform.c')
