library_sources += files(
  'clashes.c',
  'config.c',
  'job.c',
  'message.c',
  'outcome.c',
  'report.c',
  'stamp.c',
  'tally.c',
  'tasks.c',
  'watch.c',
)
