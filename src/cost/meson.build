library_sources += files(
  'memory.c',
  'tally.c',
)
