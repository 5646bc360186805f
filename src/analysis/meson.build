library_sources += files(
  'magnitudes.c',
  'numerics.c',
  'sensitivity.c',
)
