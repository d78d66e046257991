core_sources += files('allocations.c', 'context.c', 'decode.c', 'devices.c', 'encode.c', 'image.c', 'info.c',
  'memory.c', 'transform.c')
