library_sources += files('clock.c', 'file.c', 'folder.c', 'memory.c', 'path.c', 'text.c')

# The library starts no process or thread, handles no signal, knows no terminal and loads no code.
program_sources = files('library.c', 'process.c', 'signals.c', 'terminal.c', 'thread.c')
