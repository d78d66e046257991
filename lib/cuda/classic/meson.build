cuda_host_sources += files('decode.c', 'encode.c')
