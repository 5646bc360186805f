library_sources += files(
  'census.c',
  'compare.c',
  'dump.c',
  'grid.c',
  'outline.c',
  'rule_test.c',
  'sketch.c',
  'stats.c',
  'status.c',
  'status_merge.c',
  'status_write.c',
)
