library_sources += files(
  'attributes.c',
  'elements.c',
  'parse.c',
  'read.c',
  'read_node.c',
  'spell.c',
  'tree.c',
  'types.c',
  'write.c',
  'write_attributes.c',
  'write_constant.c',
  'write_names.c',
)

generated = 'generated/formats/mlir'
if is_archive
  library_sources += files('../../..' / generated / 'grammar.c', '../../..' / generated / 'scanner.c')
  subdir_done()
endif

library_sources += custom_target('mlir_grammar',
  input: 'grammar.y',
  output: ['grammar.c', 'grammar.h'],
  command: [lemon, '-q', '-d@OUTDIR@', '@INPUT@'],
)
library_sources += custom_target('mlir_scanner', input: 'scanner.re', output: 'scanner.c', command: [scan, '@OUTPUT@', '@INPUT@'])
meson.add_dist_script(in_archive, 'mkdir', '-p', generated)
meson.add_dist_script(in_archive, lemon, '-q', '-d' + generated, 'src/formats/mlir/grammar.y')
meson.add_dist_script(in_archive, scan, generated / 'scanner.c', 'src/formats/mlir/scanner.re')
