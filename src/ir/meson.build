library_sources += files('expression.c', 'first_order.c', 'lower.c', 'names.c', 'pattern.c', 'scope.c', )
