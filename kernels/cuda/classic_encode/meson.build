cuda_kernel_sources += files('model.cu', 'mq.cu')
