library_sources += files(
  'account.c',
  'memory.c',
  'refine.c',
)
