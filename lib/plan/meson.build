core_sources += files('bound.c', 'plan.c', 'rate.c', 'records.c', 'search.c', 'steps.c')
