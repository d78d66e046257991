core_sources += files('arena.c', 'diag.c', 'machine.c', 'pool.c')
