subdir(host_machine.system() == 'windows' ? 'windows' : 'posix')
