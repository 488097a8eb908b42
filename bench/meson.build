subdir('width')
