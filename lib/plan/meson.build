core_sources += files('bound.c', 'plan.c', 'rate.c', 'search.c', 'steps.c')
