core_sources += files('colour_space.c', 'extents.c', 'metadata_read.c', 'pages.c', 'source.c')
subdir('boxes')
subdir('markers')
subdir('packets')
