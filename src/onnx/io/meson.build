library_sources += files(
  'read_attr.c',
  'read_build.c',
  'read_external.c',
  'read_fields.c',
  'read_function.c',
  'read_graph.c',
  'read_mentions.c',
  'read_model.c',
  'read_tensor.c',
  'read_type.c',
  'source.c',
  'wire.c',
)
