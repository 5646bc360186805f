#include "os/path.h"

#ifdef __APPLE__
#include <locale.h>
#include <stdlib.h>
#include <wctype.h>
#include <xlocale.h>
#endif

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

#ifdef __APPLE__
/* Its usual file system ignores case. */
const char *os_path_key(const char *path, PathBuffer *buffer)
{
    locale_t unicode = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", (locale_t)0);
    if (!unicode)
        return path;
    locale_t usual = uselocale(unicode);
    wchar_t wide[sizeof buffer->text];
    size_t count = mbstowcs(wide, path, sizeof buffer->text);
    bool fits = count < sizeof buffer->text;
    for (size_t i = 0; fits && i < count; i++)
        wide[i] = (wchar_t)towlower(towupper((wint_t)wide[i]));
    fits = fits && wcstombs(buffer->text, wide, sizeof buffer->text) < sizeof buffer->text;
    uselocale(usual);
    freelocale(unicode);
    return fits ? buffer->text : path;
}
#else
const char *os_path_key(const char *path, PathBuffer *buffer)
{
    (void)buffer;
    return path;
}
#endif
