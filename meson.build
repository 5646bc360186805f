project('regraft', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'b_ndebug=if-release'],
)

cc = meson.get_compiler('c')
is_windows = host_machine.system() == 'windows'
add_project_arguments(
  '-D_DEFAULT_SOURCE',
  '-DREGRAFT_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-ffp-contract=off'),
  language: 'c',
)

# As on x86, so that a byte means the same everywhere.
if not host_machine.cpu_family().startswith('x86')
  add_project_arguments(cc.get_supported_arguments('-fsigned-char'), language: 'c')
endif

# There the plain ones also save the signal mask, with a system call in every function of regraft.h.
if host_machine.system() == 'darwin'
  add_project_arguments('-Dsetjmp=_setjmp', '-Dlongjmp=_longjmp', language: 'c')
endif

# Clang also warns where a field is left zero on purpose.
if cc.get_id() == 'clang'
  add_project_arguments('-Wno-missing-field-initializers', language: 'c')
endif

# Undefined behaviour ends the program. GCC would otherwise also warn about the paths on which it goes on.
if get_option('b_sanitize').contains('undefined')
  add_project_arguments('-fno-sanitize-recover=undefined', language: 'c')
endif

if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# A source archive carries the generated parser, and the headers of xxHash and jsmn. A checkout needs what makes them.
fs = import('fs')
is_archive = fs.is_dir('generated')
if is_archive
  xxhash = declare_dependency(include_directories: include_directories('generated', is_system: true))
else
  re2c = find_program('re2c', required: false)
  lemon = find_program('lemon', required: false)
  xxhash = dependency('libxxhash', required: false)
  xxhash = xxhash.found() ? xxhash.partial_dependency(includes: true, compile_args: true) : declare_dependency()
  missing = re2c.found() ? [] : ['re2c']
  missing += lemon.found() ? [] : ['lemon']
  in_archive = ['sh', '-c', 'cd "$MESON_DIST_ROOT" && mkdir -p generated && "$@"', 'sh']
  foreach header, package : {'xxhash.h': 'libxxhash-dev', 'jsmn.h': 'libjsmn-dev'}
    found = ''
    foreach folder : ['/usr/include', '/usr/local/include', '/opt/homebrew/include']
      if fs.is_file(folder / header)
        found = folder / header
      endif
    endforeach
    if found != ''
      meson.add_dist_script(in_archive, 'cp', found, 'generated')
      # A copy in the build folder, where a cross compiler finds it without the other headers of this system.
      configure_file(input: found, output: header, copy: true)
    elif not cc.has_header(header, dependencies: xxhash)
      missing += package
    endif
  endforeach
  if missing.length() > 0
    error('to build regraft from a checkout, install what Debian calls: ' + ' '.join(missing))
  endif
endif

# The build runs two of its own programs, to spare every start some work: one parses the built-in rules, and one compiles
# those that most runs use. A cross build runs them through its `exe_wrapper`. Without one, each start does that work.
can_run = meson.can_run_host_binaries()
runner = []
if meson.is_cross_build()
  wrapper = find_program('exe_wrapper', required: false)
  runner = wrapper.found() ? [wrapper] : []
endif

includes = include_directories('src')
library_deps = [cc.find_library('m', required: false), xxhash]

# Each folder adds its own files.
library_sources = []
subdir('src/os')
subdir('src/base')
subdir('src/graph')
subdir('src/syntax')
subdir('src/lang')
subdir('grammar')

# The build itself needs the parser, to pack the built-in rules.
front = static_library('regraft_front', library_sources,
  include_directories: [includes, grammar_includes],
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden',
)
packer = []
if can_run
  packer = [runner, executable('pack_rules', 'tools/pack_rules.c', include_directories: includes, link_with: front, dependencies: library_deps)]
endif

# Not with the rest of base, or every edit would have the rules packed again.
library_sources = [
  custom_target('source_digest',
    output: 'source_digest.c',
    depfile: 'source_digest.d',
    command: [import('python').find_installation(), '-B', files('tools/digest_sources.py'), meson.project_source_root(), '@OUTPUT@', '@DEPFILE@'],
  ),
]
subdir('src/analysis')
subdir('src/rewrite')
subdir('src/ir')
subdir('src/compile')
subdir('src/exec')
subdir('src/passes')
subdir('src/egraph')
subdir('src/saturate')
subdir('src/driver')
subdir('src/dialects')
subdir('src/formats')
subdir('src/observe')
subdir('src/verify')
subdir('src/check')
subdir('src/debug')
subdir('src/engine')
subdir('src/batch')
subdir('src/api')

internals = static_library('regraft_internals', library_sources,
  link_whole: front,
  include_directories: includes,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden',
)
internals_dep = declare_dependency(link_with: internals, include_directories: includes, dependencies: library_deps)

# The same objects twice more. Both libraries export only what regraft.h declares.
libregraft = shared_library('regraft',
  link_whole: internals,
  dependencies: library_deps,
  soversion: 0,
  install: true,
)
objcopy = find_program('objcopy', required: false)
can_seal = objcopy.found() and host_machine.system() != 'darwin' and not get_option('b_lto')
if can_seal and not get_option('python')
  custom_target('archive',
    input: internals,
    output: 'libregraft.a',
    command: [files('tools/seal_archive.sh'), '@INPUT@', '@OUTPUT@', find_program('ar'), objcopy, cc.cmd_array()],
    install: true,
    install_dir: get_option('libdir'),
    install_tag: 'devel',
  )
elif not get_option('python')
  warning('the internal names of the static library cannot be hidden here')
  static_library('regraft', link_whole: internals, install: true)
endif
install_headers('src/regraft.h')
import('pkgconfig').generate(
  name: 'regraft',
  description: 'Rewrite graphs with rules',
  libraries: ['-L${libdir}', '-lregraft'],
  libraries_private: '-lm',
)

# The built-in rules are inside the library. These copies are for reading, and for starting one's own from.
data_folder = get_option('datadir')
install_subdir('rules', install_dir: data_folder / 'regraft', install_tag: 'doc')
install_subdir('docs', install_dir: data_folder / 'doc/regraft', strip_directory: true, install_tag: 'doc')
install_data('examples/toy.c', 'examples/plugin.c', 'examples/plugin.rules', 'examples/fx_graph.py', 'examples/python_ast.py',
  install_dir: data_folder / 'doc/regraft/examples', install_tag: 'doc')
executable('toy', 'examples/toy.c', include_directories: includes, link_with: libregraft)
if not is_windows # where a plug-in is linked with the program, as tools/release does
  shared_module('plugin', 'examples/plugin.c', include_directories: includes, name_prefix: '')
endif

subdir('src/python/regraft')
subdir('tests/unit')
subdir('tests/fuzz')

if not get_option('program')
  subdir_done()
endif

# Static, since loading it and what it needs would slow the start of every command.
line_editor = dependency('libedit', static: true, required: get_option('line_editor'))
subdir('src/cli')
subdir('src/measure')
subdir('src/prove')
subdir('src/lsp')
if can_run
  rule_compiler = executable('compile_rules', 'tools/compile_rules.c', dependencies: internals_dep)
  program_sources += custom_target('images', output: 'images.c', command: rule_compiler, capture: true)
else
  program_sources += files('src/cli/no_image.c')
endif
program_deps = [internals_dep, line_editor, dependency('threads'), cc.find_library('dl', required: false)]
# Tests start the program thousands of times. With sanitizers, these take a third off each start.
is_sanitized = get_option('b_sanitize') == 'address,undefined' and cc.get_id() == 'gcc'
# Plug-ins call the program's own copy of the library, so it has all of that, and exports what regraft.h declares.
exports = '-Wl,--dynamic-list=' + meson.project_source_root() / 'src/cli/exports.list'
has_export_list = cc.has_link_argument(exports)
program = executable('regraft', program_sources,
  link_whole: internals,
  link_depends: 'src/cli/exports.list',
  dependencies: program_deps,
  kwargs: is_windows ? {'implib': true} : {'export_dynamic': not has_export_list},
  gnu_symbol_visibility: has_export_list ? '' : 'hidden',
  link_args: (has_export_list ? [exports] : []) + (is_sanitized ? ['-no-pie', '-static-libasan', '-static-libubsan', '-static-libgcc'] : []),
  install: true,
  install_tag: get_option('python') ? 'python-runtime' : 'runtime',
)

if not get_option('python') and not meson.is_cross_build()
  custom_target('manual',
    input: program,
    output: ['regraft.1', 'regraft.bash', '_regraft', 'regraft.fish'],
    command: [import('python').find_installation(), files('tools/generate_manual.py'), '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: [
      get_option('mandir') / 'man1',
      data_folder / 'bash-completion/completions',
      data_folder / 'zsh/site-functions',
      data_folder / 'fish/vendor_completions.d',
    ],
    install_tag: ['man', 'runtime', 'runtime', 'runtime'],
  )
endif

# A copy of the program in which tests can make any allocation or write fail.
if cmocka.found() and can_wrap and not meson.is_cross_build()
  executable('regraft_faults', 'tests/limits/faults.c',
    objects: program.extract_all_objects(recursive: true),
    dependencies: program_deps,
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=write,--wrap=fsync',
  )
endif
