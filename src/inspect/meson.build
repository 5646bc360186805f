library_sources += files(
  'bisect.c',
  'census.c',
  'compare.c',
  'dump.c',
  'explain/examine.c',
  'explain/finding.c',
  'explain/nodes.c',
  'explain/parts.c',
  'explain/report.c',
  'explain/story.c',
  'explain/survey.c',
  'grid.c',
  'outline.c',
  'rule_test.c',
  'sketch.c',
  'stats.c',
  'status.c',
  'status_merge.c',
  'status_write.c',
)

subdir('trace')
subdir('verify')
