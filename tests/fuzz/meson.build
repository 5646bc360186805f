# Each target is linked with libFuzzer for tools/fuzz, and otherwise with replay.c as a test.
foreach name : ['rules', 'graph', 'json', 'onnx', 'mlir']
  sources = [name + '_target.c', 'fuzz.c']
  if get_option('fuzzers')
    sources += name == 'onnx' ? ['mutate_message.c'] : []
    executable('fuzz_' + name, sources, dependencies: internals_dep, link_args: '-fsanitize=fuzzer')
  elif cmocka.found()
    findings = '-DFINDINGS="@0@"'.format(meson.current_source_dir() / 'findings' / name)
    replay = executable('replay_' + name, sources, 'replay.c', c_args: findings, dependencies: [internals_dep, cmocka])
    test('replay_' + name, replay)
  endif
endforeach
