library_sources += files(
  'contents.c',
  'control.c',
  'declared.c',
  'infer.c',
  'price.c',
)
