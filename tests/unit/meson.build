cmocka = dependency('cmocka', required: get_option('tests'))
can_wrap = cmocka.found() and cc.has_link_argument('-Wl,--wrap=unused')

# One program for each NAME_test.c.
unit_tests = [
  'dim',
  'onnx_dialect',
  'os',
]

if cmocka.found()
  foreach name : unit_tests
    test(name, executable(name + '_test', name + '_test.c', dependencies: [internals_dep, cmocka]))
  endforeach
  # This one reads the repository's rule files.
  test('format', executable('format_test', 'format_test.c', dependencies: [internals_dep, cmocka]), args: meson.project_source_root())
endif

if can_wrap
  # These use only the public header, and make allocations fail.
  wrapping = ['-Wl,--wrap=malloc', '-Wl,--wrap=calloc', '-Wl,--wrap=realloc']
  foreach name : ['api', 'api_graph', 'api_extend', 'api_dialect']
    sources = [name + '_test.c', 'session.c']
    test(name, executable(name + '_test', sources, dependencies: [internals_dep, cmocka], link_args: wrapping))
  endforeach
endif
