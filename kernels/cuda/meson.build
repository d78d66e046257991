cuda_kernel_sources += files('bytes.cu', 'range.cu', 'recode.cu', 'render.cu', 'squared_error.cu', 'survey.cu')
subdir('wavelet')
subdir('ht')
subdir('classic')
