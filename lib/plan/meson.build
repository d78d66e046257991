core_sources += files('bound.c', 'plan.c', 'steps.c')
