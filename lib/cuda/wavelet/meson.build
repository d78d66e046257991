cuda_host_sources += files('bands.c', 'codec.c', 'launch_grid.c', 'schedule.c', 'stacks.c', 'transform.c')
