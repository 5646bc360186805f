library_sources += files(
  'comments.c',
  'dot.c',
  'names.c',
  'print.c',
  'read.c',
  'read_header.c',
  'read_names.c',
  'read_node.c',
  'read_term.c',
  'spell.c',
  'write_graph.c',
  'write_terms.c',
)
