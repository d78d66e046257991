cuda_kernel_sources += files('assemble.cu', 'passes.cu', 'unstuff.cu')
