program_sources += files(
  'feed.c',
  'generate.c',
  'harness.c',
  'interpret.c',
  'mismatch.c',
  'ratio.c',
  'runtime.c',
  'values.c',
)
program_sources += custom_target('runtime_script',
  input: 'runtime.py',
  output: 'runtime_script.c',
  command: [import('python').find_installation(), '-B', files('../../tools/embed_text.py'), 'runtime_script', '@INPUT@', '@OUTPUT@'],
)
