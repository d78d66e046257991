core_sources += files('coding_read.c', 'comments.c', 'main_header_read.c', 'main_header_write.c', 'nonlinearity.c', 'segments.c',
  'tile_headers.c', 'tile_index.c', 'tile_parts.c')
