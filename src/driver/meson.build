library_sources += files(
  'arrange.c',
  'prepare.c',
  'queue.c',
  'replay.c',
  'run.c',
  'settings.c',
  'sweep.c',
  'unsettled.c',
  'visit.c',
)
