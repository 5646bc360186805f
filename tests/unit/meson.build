cmocka = dependency('cmocka', required: get_option('tests'))

# One program for each NAME_test.c.
unit_tests = [
  'dim',
  'onnx_dialect',
]

if cmocka.found()
  foreach name : unit_tests
    test(name, executable(name + '_test', name + '_test.c', dependencies: [internals_dep, cmocka]))
  endforeach
  # This one reads the repository's rule files.
  test('format', executable('format_test', 'format_test.c', dependencies: [internals_dep, cmocka]), args: meson.project_source_root())
  # This one makes allocations fail.
  wrapping = ['-Wl,--wrap=calloc', '-Wl,--wrap=realloc']
  test('api', executable('api_test', 'api_test.c', dependencies: [internals_dep, cmocka], link_args: wrapping))
endif
