python_sources = [
  '__init__.py',
  '_batch.py',
  '_callbacks.py',
  '_context.py',
  '_dask.py',
  '_data.py',
  '_engine.py',
  '_errors.py',
  '_graph.py',
  '_options.py',
  '_results.py',
  '_rules.py',
  '_run.py',
  '_terms.py',
  '_values.py',
  '_workers.py',
  'py.typed',
]

header = files('../../regraft.h')

# The package knows no Python's ABI, so it is installed as pure, and one wheel serves every version.
# auditwheel refuses a library among pure files, so a cross build sets no such mark, and tools/release mends the tags.
python = import('python').find_installation(pure: not meson.is_cross_build())
engine = shared_library('engine',
  link_whole: internals,
  dependencies: library_deps,
  name_suffix: 'so',
  install: get_option('python'),
  install_dir: python.get_install_dir() / 'regraft',
  install_tag: 'python-runtime',
)
if get_option('python')
  python.install_sources(python_sources, subdir: 'regraft')
  python.install_sources(header, subdir: 'regraft/include')
endif

# With these beside the engine, PYTHONPATH=BUILD/src/python uses the package without installing it.
subdir('include')
copies = [header_copy]
foreach name : python_sources
  copies += fs.copyfile(name)
endforeach
alias_target('python', engine, copies)
