library_sources += files('alike.c', 'expression.c', 'lower.c', 'names.c', 'pattern.c', 'scope.c', )
