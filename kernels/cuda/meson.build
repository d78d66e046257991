subdir('wavelet')
subdir('ht')
subdir('classic')
