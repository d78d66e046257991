core_sources += files('arena.c', 'cgroup.c', 'diag.c', 'list.c', 'machine.c', 'pool.c', 'sized.c')
