cuda_host_sources += files('coder.c')
