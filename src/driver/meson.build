library_sources += files(
  'prepare.c',
  'queue.c',
  'run.c',
  'settings.c',
  'sweep.c',
  'unsettled.c',
  'visit.c',
)
