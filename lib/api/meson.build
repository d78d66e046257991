core_sources += files('batch.c', 'choice.c', 'context.c', 'decode.c', 'encode.c', 'image.c', 'info.c', 'lane.c',
  'layout.c', 'memory.c', 'encoding.c', 'inspect.c', 'judge.c', 'targets.c',
  'output_channels.c', 'ranges.c', 'render.c', 'routes.c', 'settings.c', 'sink.c', 'transcode.c', 'transform.c')
