library_sources += files('clock.c', 'file.c', 'folder.c', 'memory.c', 'text.c')

# The library starts no process or thread, handles no signal and knows no terminal.
program_sources = files('process.c', 'signals.c', 'terminal.c', 'thread.c')
