/* Shared libraries that are loaded while the program runs. They stay until it ends. */
#ifndef OS_LIBRARY_H
#define OS_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct SharedLibrary SharedLibrary;

/* Whether these are the bytes of one that lacks its end, which would crash the loader. */
bool os_library_is_truncated(const char *bytes, size_t size);
/* `path` must have a folder, so that nothing is searched. Every symbol is resolved now. After a failure it is NULL, and
 * `*why` lasts until the next call. */
SharedLibrary *os_library_open(const char *path, const char **why);
/* The address of a variable, or NULL. */
const void *os_library_find(SharedLibrary *library, const char *name);

#endif
