core_sources += files('classic.c', 'reader.c')
vector_sources += files('decode.c', 'store.c')
