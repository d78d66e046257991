core_sources += files('colour_space.c', 'metadata_read.c', 'pages.c', 'source.c')
subdir('boxes')
subdir('markers')
subdir('packets')
