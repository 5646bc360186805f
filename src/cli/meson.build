program_sources += files(
  'arguments.c',
  'bisect.c',
  'check.c',
  'cluster.c',
  'debug.c',
  'explain.c',
  'files.c',
  'fmt.c',
  'habits.c',
  'inputs.c',
  'list.c',
  'load.c',
  'main.c',
  'messages.c',
  'oracle.c',
  'outline.c',
  'pool.c',
  'progress.c',
  'prompt.c',
  'results.c',
  'run.c',
  'show.c',
  'signals.c',
  'stats.c',
  'test.c',
)
program_sources += files(line_editor.found() ? 'editor.c' : 'editor_plain.c')

# So that a build with the tests compiles and lints the other one too.
if line_editor.found() and cmocka.found()
  static_library('editor_plain', 'editor_plain.c', include_directories: includes)
endif
