re2c = find_program('re2c')
lemon = find_program('lemon')

# Lemon also writes the token numbers, to grammar.h.
grammar = custom_target('grammar',
  input: 'grammar.y',
  output: ['grammar.c', 'grammar.h'],
  command: [lemon, '-q', '-d@OUTDIR@', '@INPUT@'],
)
foreach name : ['scanner', 'letters']
  library_sources += custom_target(name,
    input: name + '.re',
    output: name + '.c',
    command: [re2c, '-W', '--bit-vectors', '--no-version', '--no-generation-date', '-o', '@OUTPUT@', '@INPUT@'],
  )
endforeach

library_sources += [grammar, files('lexer.c', 'parser.c', 'plain.c', 'source.c', 'tree.c')]
library_sources += files('format/align.c', 'format/breaks.c', 'format/format.c', 'format/joints.c', 'format/read.c')
grammar_includes = include_directories('.')
