core_sources += files('channel_map.c', 'decode.c', 'device_bytes.c', 'file.c', 'file_open.c', 'input.c',
  'layout_area.c', 'layout_channels.c', 'own_ticket.c', 'shared_inputs.c', 'ticket.c')
