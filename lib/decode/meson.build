core_sources += files('channel_map.c', 'decode.c', 'input.c', 'layout_area.c', 'layout_channels.c')
