library_sources += files(
  'cache_record.c',
  'clashes.c',
  'config.c',
  'job.c',
  'message.c',
  'outcome.c',
  'report.c',
  'tasks.c',
  'totals.c',
  'watch.c',
)
