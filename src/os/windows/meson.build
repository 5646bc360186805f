add_project_arguments(
  '-D_WIN32_WINNT=0x0A00',
  '-D_USE_MATH_DEFINES',
  # MinGW's own printf and strtod, which follow C11 and round correctly.
  '-D__USE_MINGW_ANSI_STDIO=1',
  # Then longjmp unwinds nothing, as elsewhere.
  '-U__SEH__',
  language: 'c',
)
# No DLL of the compiler is needed, and the main thread has as much stack as on Linux.
add_project_link_arguments('-static', '-Wl,--stack,@0@'.format(8 * 1024 * 1024), language: 'c')

math_imports = custom_target('math_imports',
  input: 'math.def',
  output: 'libmath_imports.a',
  command: [find_program('dlltool'), '--input-def', '@INPUT@', '--output-lib', '@OUTPUT@'],
)
library_deps = [declare_dependency(link_with: math_imports)] + library_deps

library_sources += files('clock.c', 'console.c', 'file.c', 'file_info.c', 'folder.c', 'memory.c', 'path.c', 'rename.c', 'system.c', 'text.c')

program_sources = files('library.c', 'process.c', 'program.c', 'signals.c', 'terminal.c', 'thread.c')
