library_sources += files(
  'compile.c',
  'emit.c',
  'expression.c',
  'notes.c',
  'pattern.c',
  'sequence.c',
  'term.c',
  'tree/build.c',
  'tree/lookup.c',
  'tree/prefilter.c',
  'tree/rows.c',
)
