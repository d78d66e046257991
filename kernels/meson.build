subdir('common')
subdir('cpu')
subdir('cuda')
