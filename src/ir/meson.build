library_sources += files('expression.c', 'lower.c', 'names.c', 'pattern.c', 'scope.c', )
