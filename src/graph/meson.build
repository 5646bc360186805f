library_sources += files(
  'dtype.c',
  'tensor.c',
)
