cuda_kernel_sources += files('bytes.cu', 'range.cu', 'render.cu', 'squared_error.cu')
subdir('wavelet')
subdir('ht')
subdir('classic')
