library_sources += files('alike.c', 'analysis.c', 'expression.c', 'lower.c', 'names.c', 'pattern.c', 'scope.c', 'search.c', )
