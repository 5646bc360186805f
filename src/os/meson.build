subdir('posix')
