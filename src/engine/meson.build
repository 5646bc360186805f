library_sources += files(
  'footprint.c',
  'format.c',
  'image.c',
  'log.c',
  'read.c',
  'rules.c',
  'run.c',
  'settings.c',
  'write.c',
)

# Every rule file but the examples. The script names what it read, folders too, so a new file needs no line here.
library_sources += custom_target('library',
  output: 'library.c',
  depfile: 'library.d',
  command: [
    import('python').find_installation(),
    files('../../tools/embed_rules.py'),
    meson.project_source_root() / 'rules',
    '@OUTPUT@',
    '@DEPFILE@',
    packer,
  ],
)

program_sources += files('plugins.c')
