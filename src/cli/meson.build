program_sources += files(
  'arguments.c',
  'bisect.c',
  'check.c',
  'cluster.c',
  'compare.c',
  'debug.c',
  'explain.c',
  'files.c',
  'fmt.c',
  'habits.c',
  'harness_setup.c',
  'inputs.c',
  'list.c',
  'load.c',
  'lsp.c',
  'main.c',
  'messages.c',
  'numbers.c',
  'oracle.c',
  'outline.c',
  'plugins.c',
  'pool.c',
  'progress.c',
  'prompt.c',
  'prove.c',
  'results.c',
  'run.c',
  'scratch.c',
  'show.c',
  'side_by_side.c',
  'signals.c',
  'stats.c',
  'test.c',
  'tune/candidates.c',
  'tune/command.c',
  'tune/race.c',
  'tune/report.c',
  'tune/search.c',
)
program_sources += files(line_editor.found() ? 'editor.c' : 'editor_plain.c')

# So that a build with the tests compiles and lints the other one too.
if line_editor.found() and cmocka.found()
  static_library('editor_plain', 'editor_plain.c', include_directories: includes)
endif

# tools/release links the static program with this in place of plugins.c.
if cmocka.found()
  static_library('plugins_none', 'plugins_none.c', include_directories: includes)
endif
