cuda_kernel_sources += files('decode_assemble.cu', 'decode_passes.cu', 'decode_unstuff.cu', 'encode_model.cu',
  'encode_mq.cu')
