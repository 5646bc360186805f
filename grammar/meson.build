library_sources += files('lexer.c', 'parser.c', 'plain.c', 'stuck.c', 'tree.c')
library_sources += files('format/align.c', 'format/breaks.c', 'format/format.c', 'format/joints.c', 'format/read.c')
library_sources += files('lexeme.c')
grammar_includes = include_directories('.')

if is_archive
  library_sources += files('../generated/grammar.c', '../generated/letters.c', '../generated/scanner.c')
  subdir_done()
endif

# Lemon also writes the token numbers, to grammar.h.
library_sources += custom_target('grammar',
  input: 'grammar.y',
  output: ['grammar.c', 'grammar.h'],
  command: [lemon, '-q', '-d@OUTDIR@', '@INPUT@'],
)
meson.add_dist_script(in_archive, lemon, '-q', '-dgenerated', 'grammar/grammar.y')

scan = [re2c, '-W', '--bit-vectors', '--no-version', '--no-generation-date', '-o']
foreach name : ['scanner', 'letters']
  library_sources += custom_target(name, input: name + '.re', output: name + '.c', command: [scan, '@OUTPUT@', '@INPUT@'])
  meson.add_dist_script(in_archive, scan, 'generated' / name + '.c', 'grammar' / name + '.re')
endforeach
