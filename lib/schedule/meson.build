core_sources += files('batch.c', 'batch_plan.c', 'fences.c', 'image.c', 'outcomes.c', 'runtime.c', 'select_backend.c', 'submit.c',
  'worker.c')
