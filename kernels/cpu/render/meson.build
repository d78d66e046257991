core_sources += files('render.c')
line_sources += files('row.c')
