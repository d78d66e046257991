core_sources += files('plan.c', 'records.c', 'steps.c')
