library_sources += files(
  'clashes.c',
  'job.c',
  'outcome.c',
  'recipe.c',
  'report.c',
  'stamp.c',
  'tally.c',
  'tasks.c',
  'watch.c',
)
