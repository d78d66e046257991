core_sources += files('encode_passes.c', 'ht.c', 'plain_decode.c', 'plain_encode.c', 'tables.c')
vector_sources += files('coder.c', 'decode_16.c', 'decode_32.c', 'decode_vlc.c', 'encode_16.c', 'encode_32.c',
  'encode_vlc.c', 'unstuff.c')
