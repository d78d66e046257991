cuda_kernel_sources += files('bytes.cu', 'render.cu')
subdir('wavelet')
subdir('ht')
subdir('classic')
