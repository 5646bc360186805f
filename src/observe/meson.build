library_sources += files(
  'abbreviate.c',
  'dump.c',
  'enodes.c',
  'preview.c',
  'status.c',
  'status_merge.c',
  'status_write.c',
  'trace/records.c',
  'trace/trace.c',
)

library_sources += custom_target('page',
  input: [
    'trace/page/page.html',
    'trace/page/page.css',
    'trace/page/run.js',
    'trace/page/heat.js',
    'trace/page/timeline.js',
    'trace/page/rewrite.js',
    'trace/page/search.js',
    'trace/page/main.js',
  ],
  output: 'page.c',
  command: [import('python').find_installation(), '-B', files('../../tools/embed_page.py'), '@INPUT@', '@OUTPUT@'],
)
