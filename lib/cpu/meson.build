core_sources += files('block_list.c', 'blocks.c', 'codec.c', 'cpu.c', 'decompose.c', 'gather.c', 'lane_queue.c',
  'lifter.c', 'measure.c', 'patches.c', 'pipeline.c', 'pixels.c', 'recode.c', 'render.c', 'requantise.c', 'slabs.c',
  'transform.c', 'wide.c', 'workspace.c')
