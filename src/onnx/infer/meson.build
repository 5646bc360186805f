library_sources += files(
  'axes.c',
  'contents.c',
  'control.c',
  'declared.c',
  'infer.c',
  'price.c',
)
