core_sources += files('batch.c', 'image.c', 'runtime.c', 'select_backend.c', 'worker.c')
