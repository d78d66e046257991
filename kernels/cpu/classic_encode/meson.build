core_sources += files('encoder.c')
vector_sources += files('model.c', 'passes.c')
