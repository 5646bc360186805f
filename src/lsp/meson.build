subdir('names')
program_sources += files(
  'documents.c',
  'lines.c',
  'methods.c',
  'request.c',
  'server.c',
  'transport.c',
  'uri.c',
  'workspace.c',
)
