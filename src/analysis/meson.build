library_sources += files(
  'cost.c',
  'histogram.c',
  'magnitudes.c',
  'memory.c',
  'numerics.c',
  'refine.c',
  'sensitivity.c',
  'stats.c',
)
