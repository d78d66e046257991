core_sources += files('bound.c', 'company.c', 'distortion.c', 'encode.c', 'forecast.c', 'layer_limits.c', 'options.c',
  'out_of_range.c', 'pcrd.c', 'profile.c', 'ranges.c', 'rate_control.c',
  'sample_stage.c', 'search.c', 'settings.c', 'sink.c', 'tile_writer.c', 'tiles.c', 'transcode.c', 'trials.c', 'weighting.c')
