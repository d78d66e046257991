cuda_host_sources += files('tables.c')
cuda_kernel_sources += files('decode_magsgn.cu', 'decode_refinement.cu', 'decode_vlc.cu', 'encode_quads.cu',
  'encode_terminate.cu')
