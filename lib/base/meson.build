core_sources += files('arena.c', 'diag.c', 'list.c', 'machine.c', 'pool.c', 'sized.c')
