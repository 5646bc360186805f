/* Between URIs and paths. Paths have forward slashes, and a drive letter is in lower case: `c:/rules/my.rules`. */
#ifndef LSP_URI_H
#define LSP_URI_H

#include "base/arena.h"

/* In normal form. A URI of another scheme than `file`, such as `untitled:Untitled-1`, stands for itself. */
const char *uri_to_path(Arena *arena, Str uri);
/* NULL for a path that is not absolute, such as that of a built-in file. */
const char *uri_from_path(Arena *arena, const char *path);
bool uri_path_is_absolute(const char *path);
/* Without `.`, `..` and doubled slashes, if it is absolute. No link is resolved. */
const char *uri_normal_path(Arena *arena, const char *path);

#endif
