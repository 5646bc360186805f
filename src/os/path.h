/* How the system spells paths. A slash separates names everywhere, and is what `os/` itself writes. */
#ifndef OS_PATH_H
#define OS_PATH_H

#include "os/file.h"

bool os_is_separator(char c);
/* How many bytes name where it starts, such as `/`, `C:`, `C:\` or `\\server\share\`. If any do, it cannot be put
 * after a folder. */
size_t os_root_length(const char *path, size_t length);
/* It still means the same file after a change of the current folder. No link is resolved. Returns `path` itself or the
 * text of `buffer`, and NULL if it has to be put after the current folder. */
const char *os_absolute_path(const char *path, PathBuffer *buffer);
/* For an absolute path: the same for spellings that the system does not tell apart, as by their case, which is then the
 * lower one. Returns `path` itself or the text of `buffer`. */
const char *os_path_key(const char *path, PathBuffer *buffer);

#endif
