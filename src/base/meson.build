library_sources += files(
  'arena.c',
  'diag.c',
  'file.c',
  'hash.c',
  'heap.c',
  'json.c',
  'map.c',
  'printable.c',
  'str.c',
  'writer.c',
)
