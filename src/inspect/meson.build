library_sources += files(
  'census.c',
  'dump.c',
  'grid.c',
  'outline.c',
  'status.c',
)
