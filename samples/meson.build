denoise_sample = executable('denoise', 'denoise.c', dependencies: dwt_dep)
