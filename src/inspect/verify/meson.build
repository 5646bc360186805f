library_sources += files(
  'counterexample.c',
  'demands.c',
  'difference.c',
  'excerpt.c',
  'samples.c',
  'search.c',
  'shake.c',
  'tally.c',
  'trial.c',
  'verify.c',
  'words.c',
)
