core_sources += files('bound.c', 'distortion.c', 'encode.c', 'out_of_range.c', 'pcrd.c', 'ranges.c', 'rate_control.c',
  'search.c', 'settings.c', 'sink.c', 'tiles.c', 'transcode.c')
