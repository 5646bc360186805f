library_sources += files(
  'footprint.c',
  'format.c',
  'losses.c',
  'settings.c',
  'write.c',
)
