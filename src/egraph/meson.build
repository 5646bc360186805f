library_sources += files(
  'egraph.c',
  'ematch.c',
  'extract.c',
  'extract_improve.c',
  'extract_search.c',
  'extract_shared.c',
  'index.c',
  'proofs.c',
)
