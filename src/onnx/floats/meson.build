library_sources += files(
  'classes.c',
  'facts.c',
  'ranges.c',
)
