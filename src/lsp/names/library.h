/* Read-only copies of the built-in rule files, in the user's cache folder, so that any editor can show them. */
#ifndef LSP_NAMES_LIBRARY_H
#define LSP_NAMES_LIBRARY_H

#include "base/arena.h"

/* Writes the copies that are missing, all of them, since they import each other. Returns 0 or an errno. */
int library_copy(Arena *arena, const char **folder);
/* For the path of such a copy, the file's path in the library; else NULL. */
const char *library_path_of_copy(const char *path);

#endif
