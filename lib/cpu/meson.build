core_sources += files('blocks.c', 'cascade.c', 'codec.c', 'cpu.c', 'gather.c', 'lifter.c', 'patches.c', 'pipeline.c',
  'pixels.c', 'recode.c', 'requantise.c', 'workspace.c', 'transform.c')
