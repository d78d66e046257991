core_sources += files('batch.c', 'fences.c', 'image.c', 'outcomes.c', 'runtime.c', 'select_backend.c', 'worker.c')
