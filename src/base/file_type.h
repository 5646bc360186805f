/* Files that people take for a model, a graph or rules. */
#ifndef BASE_FILE_TYPE_H
#define BASE_FILE_TYPE_H

#include "base/str.h"

#define LFS_POINTER_START "version https://git-lfs"

/* What the file is, by how it starts, and what to do about it: "a GGUF file". NULL if it is none of those. No valid
 * model, graph or rule file starts in one of these ways. */
const char *sniff_file_type(Str bytes);

#endif
