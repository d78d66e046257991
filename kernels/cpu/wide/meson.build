core_sources += files('wide.c')
vector_sources += files('ht_decode.c', 'ht_encode.c', 'patch.c')
