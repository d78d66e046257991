core_sources += files('encode_passes.c', 'ht.c', 'reference_decode.c', 'reference_encode.c', 'tables.c')
vector_sources += files('coder.c', 'decode_16.c', 'decode_32.c', 'decode_vlc.c', 'decode_vlc_lanes.c',
  'encode_16.c', 'encode_32.c', 'encode_vlc.c', 'unstuff.c')
