library_sources += files('dialect.c')
subdir('io')
subdir('schema')
