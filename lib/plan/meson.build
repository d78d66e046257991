core_sources += files('early_stop.c', 'plan.c', 'records.c', 'steps.c')
