subdir(is_windows ? 'windows' : 'posix')
