library_sources += files(
  'calls.c',
  'commit.c',
  'effects.c',
  'floats.c',
  'makeup.c',
  'names.c',
  'placement.c',
  'plan.c',
  'runnable.c',
)
