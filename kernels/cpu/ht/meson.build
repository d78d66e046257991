core_sources += files('ht.c', 'plain_decode.c', 'plain_encode.c')
