core_sources += files('classic.c', 'decode_list.c', 'decode_reader.c', 'encode.c', 'lanes/tables.c', 'lanes/unstuff.c')
vector_sources += files('decode.c', 'decode_store.c', 'encode_model.c', 'encode_passes.c')
lane_sources = files('lanes/decode.c', 'lanes/decode_passes.c', 'lanes/decode_store.c', 'lanes/encode.c',
  'lanes/encode_list.c', 'lanes/encode_mq.c')
