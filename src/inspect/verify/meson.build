library_sources += files(
  'counterexample.c',
  'difference.c',
  'excerpt.c',
  'samples.c',
  'search.c',
  'trial.c',
  'verify.c',
  'words.c',
)
