#include "os/path.h"

bool os_is_separator(char c)
{
    return c == '/';
}

size_t os_root_length(const char *path, size_t length)
{
    return length && *path == '/';
}

const char *os_absolute_path(const char *path, PathBuffer *buffer)
{
    (void)buffer;
    return *path == '/' ? path : NULL;
}

const char *os_path_key(const char *path, PathBuffer *buffer)
{
    (void)buffer;
    return path;
}
