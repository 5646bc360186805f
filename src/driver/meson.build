library_sources += files(
  'arrange.c',
  'prepare.c',
  'queue.c',
  'run.c',
  'settings.c',
  'sweep.c',
  'unsettled.c',
  'visit.c',
)
