core_sources += files('early_stop.c', 'plan.c', 'reach.c', 'records.c', 'steps.c')
