library_sources += files(
  'calls.c',
  'commit.c',
  'effects.c',
  'floats.c',
  'folding.c',
  'makeup.c',
  'names.c',
  'placement.c',
  'plan.c',
  'runnable.c',
)
