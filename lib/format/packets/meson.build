core_sources += files('contributions.c', 'indexed_tile.c', 'packet_index.c', 'packet_read.c', 'packet_single_layer.c',
  'packet_stream.c', 'packet_write.c', 'progression.c', 'tile_read.c', 'tile_write.c')
