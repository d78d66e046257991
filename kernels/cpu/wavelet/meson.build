core_sources += files('lines.c')
line_sources = files('lines_i16.c', 'lines_i32.c', 'lines_f32.c')
