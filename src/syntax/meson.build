library_sources += files(
  'pack.c',
  'source.c',
)
