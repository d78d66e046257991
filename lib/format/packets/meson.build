core_sources += files('contributions.c', 'packet_read.c', 'packet_single_layer.c', 'packet_write.c', 'progression.c',
  'tile_read.c', 'tile_write.c')
