#include "os/path.h"

#ifdef __APPLE__
#include <dlfcn.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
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
/* Letters apart from their accents, by the system's iconv. That is loaded here, as a cross compiler cannot link it. */
static bool decompose(const char *path, PathBuffer *buffer)
{
    void *library = dlopen("/usr/lib/libiconv.2.dylib", RTLD_LAZY);
    if (!library)
        return false;
    void *(*start)(const char *to, const char *from) = dlsym(library, "iconv_open");
    size_t (*convert)(void *, const char **, size_t *, char **, size_t *) = dlsym(library, "iconv");
    int (*end)(void *) = dlsym(library, "iconv_close");
    void *converter = start && convert && end ? start("UTF-8-MAC", "UTF-8") : (void *)-1;
    char *out = buffer->text;
    size_t left = strlen(path) + 1, room = sizeof buffer->text;
    if (converter != (void *)-1) {
        convert(converter, &path, &left, &out, &room);
        end(converter);
    }
    dlclose(library);
    return left == 0;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

/* Its usual file system ignores case, and how an accent is encoded. */
const char *os_path_key(const char *path, PathBuffer *buffer)
{
    locale_t unicode = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", (locale_t)0);
    if (!unicode)
        return path;
    locale_t usual = uselocale(unicode);
    wchar_t wide[sizeof buffer->text];
    const char *decomposed = !is_ascii(path) && decompose(path, buffer) ? buffer->text : path;
    size_t count = mbstowcs(wide, decomposed, sizeof buffer->text);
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
