cuda_kernel_sources += files('render.cu')
subdir('wavelet')
subdir('ht')
subdir('classic')
