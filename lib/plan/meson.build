core_sources += files('plan.c', 'steps.c')
