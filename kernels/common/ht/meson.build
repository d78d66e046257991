core_sources += files('cxtvlc.c')
