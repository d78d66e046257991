cuda_host_sources += files('bands.c', 'codec.c', 'schedule.c', 'share.c', 'stacks.c', 'transform.c')
