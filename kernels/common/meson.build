subdir('ht')
subdir('classic')
