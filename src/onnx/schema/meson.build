library_sources += files(
  'build.c',
  'build_check.c',
  'build_operands.c',
  'coerce.c',
  'defaults.c',
  'facts.c',
  'named.c',
  'raise.c',
  'schema.c',
  'table.c',
  'version.c',
)
