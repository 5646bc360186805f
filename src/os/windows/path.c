#include "os/path.h"

#include "os/windows/system.h"

#define VERBATIM L"\\\\?\\"
#define VERBATIM_SHARE VERBATIM L"UNC\\"
#define DEVICE L"\\\\.\\"

bool os_is_separator(char c)
{
    return c == '/' || c == '\\';
}

/* Past the name at `at` and its separator. */
static size_t skip_name(const char *path, size_t length, size_t at)
{
    while (at < length && !os_is_separator(path[at]))
        at++;
    return at + (at < length);
}

size_t os_root_length(const char *path, size_t length)
{
    if (length >= 2 && path[1] == ':' && !os_is_separator(path[0]))
        return 2 + (length > 2 && os_is_separator(path[2]));
    if (!length || !os_is_separator(path[0]))
        return 0;
    if (length == 1 || !os_is_separator(path[1]))
        return 1;
    bool is_verbatim_share = length >= 8 && _strnicmp(path + 2, "?\\UNC\\", 6) == 0;
    size_t server = is_verbatim_share ? 8 : 2;
    return skip_name(path, length, skip_name(path, length, server));
}

static bool starts_with(const wchar_t *text, const wchar_t *start)
{
    return _wcsnicmp(text, start, wcslen(start)) == 0;
}

/* Puts `new` in the place of `old`, with which the path starts. */
static void replace_start(WidePath *path, const wchar_t *old, const wchar_t *new)
{
    const wchar_t *rest = path->text + wcslen(old);
    wmemmove(path->text + wcslen(new), rest, wcslen(rest) + 1);
    wmemcpy(path->text, new, wcslen(new));
}

static bool starts_with_drive(const wchar_t *text)
{
    return text[0] && text[1] == ':' && text[2] == '\\';
}

/* Windows drops `.`, `..` and the dots and spaces at the end here, and recognises the names of devices. */
int windows_path(const char *path, WidePath *wide)
{
    wchar_t given[sizeof(PathBuffer)];
    if (!*path)
        return ENOENT;
    if (strcmp(path, "/dev/null") == 0)
        path = "NUL";
    int error = windows_widen(path, given, ARRAYSIZE(given));
    if (error)
        return error;
    DWORD length = GetFullPathNameW(given, ARRAYSIZE(given), wide->text, NULL);
    if (!length)
        return windows_check(FALSE);
    if (length >= ARRAYSIZE(given))
        return ENAMETOOLONG;
    if (starts_with_drive(wide->text))
        replace_start(wide, L"", VERBATIM);
    else if (starts_with(wide->text, DEVICE) && starts_with_drive(wide->text + wcslen(DEVICE)))
        replace_start(wide, DEVICE, VERBATIM);
    else if (!starts_with(wide->text, DEVICE) && !starts_with(wide->text, VERBATIM))
        replace_start(wide, L"\\\\", VERBATIM_SHARE);
    return 0;
}

static void make_plain(WidePath *path)
{
    if (starts_with(path->text, VERBATIM_SHARE))
        replace_start(path, VERBATIM_SHARE, L"\\\\");
    else if (starts_with(path->text, VERBATIM) && starts_with_drive(path->text + wcslen(VERBATIM)))
        replace_start(path, VERBATIM, L"");
}

int windows_plain_path(const char *path, WidePath *wide)
{
    int error = windows_path(path, wide);
    if (!error && wcslen(wide->text) < MAX_PATH)
        make_plain(wide);
    return error;
}

bool windows_is_device(const WidePath *path)
{
    return starts_with(path->text, DEVICE);
}

int windows_spell_path(const wchar_t *wide, PathBuffer *path)
{
    WidePath plain;
    if (wcslen(wide) >= WIDE_PATH_CAPACITY)
        return ENAMETOOLONG;
    wcscpy(plain.text, wide);
    make_plain(&plain);
    for (wchar_t *at = plain.text; (at = wcschr(at, '\\'));)
        *at = '/';
    return windows_narrow(plain.text, path->text, sizeof path->text);
}

const char *os_absolute_path(const char *path, PathBuffer *buffer)
{
    WidePath wide;
    if (windows_stream_named(path) >= 0 || windows_path(path, &wide) != 0 || windows_spell_path(wide.text, buffer) != 0)
        return path;
    return buffer->text;
}

/* NTFS compares names in upper case. */
const char *os_path_key(const char *path, PathBuffer *buffer)
{
    WidePath wide, upper;
    if (windows_path(path, &wide) != 0 ||
        !LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, wide.text, -1, upper.text, WIDE_PATH_CAPACITY) ||
        !LCMapStringW(LOCALE_INVARIANT, LCMAP_LOWERCASE, upper.text, -1, wide.text, WIDE_PATH_CAPACITY) ||
        windows_spell_path(wide.text, buffer) != 0)
        return path;
    return buffer->text;
}
