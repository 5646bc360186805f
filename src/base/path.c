/* The parts of a path. */

#include "os/path.h"
#include "base/file.h"
#include "os/folder.h"
#include "os/text.h"

bool path_is_rooted(const char *path)
{
    return os_root_length(path, strlen(path)) > 0;
}

bool path_is_root(Str path)
{
    return os_root_length(path.data, path.length) == path.length;
}

Str path_folder(Str path)
{
    size_t root = os_root_length(path.data, path.length);
    while (path.length > root && !os_is_separator(path.data[path.length - 1]))
        path.length--;
    return path;
}

bool path_names_folder(const char *path)
{
    size_t length = strlen(path);
    return length && (os_is_separator(path[length - 1]) || (path[length - 1] == ':' && path_is_root(str_of(path))));
}

Str path_base(Str path)
{
    size_t start = path_folder(path).length;
    return (Str){path.data + start, path.length - start};
}

char *path_copy(Heap *heap, const char *path)
{
    size_t size = strlen(path) + 1;
    return memcpy(heap_new(heap, char, size), path, size);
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
    return length >= suffix && os_equal_ignoring_case(path + length - suffix, extension);
}

bool path_has_any_extension(const char *path, const char *const *extensions)
{
    while (*extensions && !path_has_extension(path, *extensions))
        extensions++;
    return *extensions;
}

const char *path_extension(const char *path)
{
    Str stem = path_stem(str_of(path));
    return stem.data + stem.length;
}

const char *path_beside(Arena *arena, const char *path, Str name)
{
    Str folder = os_root_length(name.data, name.length) ? (Str){0} : path_folder(str_of(path));
    return arena_printf(arena, "%.*s%.*s", STR_ARG(folder), STR_ARG(name));
}

const char *path_absolute(Arena *arena, const char *path)
{
    PathBuffer buffer;
    const char *absolute = os_absolute_path(path, &buffer);
    if (absolute || os_current_folder(&buffer) != 0)
        return arena_str(arena, str_of(absolute ? absolute : path)).data;
    return arena_printf(arena, "%s/%s", buffer.text, path);
}
