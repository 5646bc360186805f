/* The parts of a path. */
#include <strings.h>

#include "base/file.h"

Str path_folder(Str path)
{
    while (path.length && path.data[path.length - 1] != '/')
        path.length--;
    return path;
}

Str path_base(Str path)
{
    size_t start = path_folder(path).length;
    return (Str){path.data + start, path.length - start};
}

Str path_stem(Str path)
{
    Str base = path_base(path);
    for (size_t end = base.length; end > 1; end--)
        if (base.data[end - 1] == '.')
            return (Str){base.data, end - 1};
    return base;
}

bool path_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), suffix = strlen(extension);
    return length >= suffix && strcasecmp(path + length - suffix, extension) == 0;
}
