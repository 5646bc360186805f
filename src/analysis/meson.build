library_sources += files(
  'cancellation.c',
  'cost.c',
  'histogram.c',
  'magnitudes.c',
  'memory.c',
  'numerics.c',
  'refine.c',
  'sensitivity.c',
  'stats.c',
)
