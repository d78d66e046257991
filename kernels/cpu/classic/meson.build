core_sources += files('classic.c', 'decode_reader.c', 'encode.c')
vector_sources += files('decode.c', 'decode_store.c', 'encode_model.c', 'encode_passes.c')
