library_sources += files(
  'records.c',
  'trace.c',
)

library_sources += custom_target('page',
  input: [
    'page/page.html',
    'page/page.css',
    'page/run.js',
    'page/heat.js',
    'page/timeline.js',
    'page/rewrite.js',
    'page/main.js',
  ],
  output: 'page.c',
  command: [import('python').find_installation(), '-B', files('../../../tools/embed_page.py'), '@INPUT@', '@OUTPUT@'],
)
