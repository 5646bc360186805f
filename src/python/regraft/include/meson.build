# Where `regraft.get_include()` points in a build folder.
header_copy = fs.copyfile('../../../regraft.h')
