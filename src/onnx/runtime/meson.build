library_sources += files('runtime.c', 'table.c')
