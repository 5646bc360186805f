#include "lsp/uri.h"

#include <ctype.h>

#include "base/writer.h"
#include "os/text.h"

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
}

bool uri_path_is_absolute(const char *path)
{
    return path[0] == '/' || has_drive(path);
}

const char *uri_normal_path(Arena *arena, const char *path)
{
    if (!uri_path_is_absolute(path))
        return path;
    char *normal = arena_new(arena, char, strlen(path) + 1);
    const char *separators = "/";
    size_t root = 0;
    if (has_drive(path)) {
        normal[root++] = (char)tolower((unsigned char)path[0]);
        normal[root++] = ':';
        separators = "/\\";
    } else if (path[1] == '/' && path[2] != '/') {
        normal[root++] = '/'; /* a host follows */
    }
    size_t end = root;
    for (const char *at = path + root; *(at += strspn(at, separators));) {
        Str part = {at, strcspn(at, separators)};
        at += part.length;
        if (str_is(part, "..")) {
            while (end > root && normal[--end] != '/') {
            }
        } else if (!str_is(part, ".")) {
            normal[end++] = '/';
            memcpy(normal + end, part.data, part.length);
            end += part.length;
        }
    }
    if (end == root)
        normal[end++] = '/';
    normal[end] = '\0';
    return normal;
}

/* A `%` that starts no escape, or that of a NUL, stays. */
static const char *unescape(Arena *arena, const char *text)
{
    char *plain = arena_new(arena, char, strlen(text) + 1), *end = plain;
    for (; *text; text++) {
        int code = 0;
        if (text[0] == '%' && hex_digit(text[1]) >= 0 && hex_digit(text[2]) >= 0)
            code = hex_digit(text[1]) * 16 + hex_digit(text[2]);
        if (code) {
            *end++ = (char)code;
            text += 2;
        } else {
            *end++ = *text;
        }
    }
    return plain;
}

const char *uri_to_path(Arena *arena, Str uri)
{
    const char *whole = arena_str(arena, uri).data;
    if (!os_equal_ignoring_case(arena_printf(arena, "%.5s", whole), "file:"))
        return whole;
    const char *path = unescape(arena, whole + strlen("file:"));
    if (str_starts_with(str_of(path), str_of("//localhost/")))
        path += strlen("//localhost");
    if (has_drive(path + strspn(path, "/")))
        path += strspn(path, "/");
    return uri_normal_path(arena, path);
}

const char *uri_from_path(Arena *arena, const char *path)
{
    if (!uri_path_is_absolute(path))
        return NULL;
    path = uri_normal_path(arena, path);
    Writer uri = writer_to_memory(arena->heap);
    writer_text(&uri, "file:");
    if (has_drive(path)) {
        writer_printf(&uri, "///%c:", path[0]);
        path += 2;
    } else if (path[1] != '/') {
        writer_text(&uri, "//");
    }
    for (; *path; path++) {
        unsigned char byte = (unsigned char)*path;
        if ((byte < 0x80 && isalnum(byte)) || strchr("/-._~", byte))
            writer_char(&uri, *path);
        else
            writer_printf(&uri, "%%%02X", byte);
    }
    return writer_take(&uri, arena).data;
}
