library_sources += files(
  'arrange.c',
  'errors.c',
  'prepare.c',
  'queue.c',
  'replay.c',
  'run.c',
  'scope.c',
  'settings.c',
  'sweep.c',
  'terms.c',
  'unsettled.c',
  'visit.c',
)
