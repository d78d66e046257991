cuda_kernel_sources += files('analyse.cu', 'convert.cu', 'launch.cu', 'synthesise.cu')
