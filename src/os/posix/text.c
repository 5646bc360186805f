#include "os/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

int os_convert_text(Encoding from, const char *text, size_t size, Encoding to, char *out, size_t *out_size)
{
    static const char *const NAMES[] = {
        [ENCODING_UTF8] = "UTF-8", [ENCODING_UTF16_LITTLE] = "UTF-16LE", [ENCODING_UTF16_BIG] = "UTF-16BE"};
    *out_size = 0;
    iconv_t converter = iconv_open(NAMES[to], NAMES[from]);
    if ((intptr_t)converter == -1)
        return errno == EINVAL ? ENOTSUP : errno;
    char *rest = (char *)text, *end = out;
    size_t room = 2 * size;
    bool failed = iconv(converter, &rest, &size, &end, &room) == (size_t)-1;
    iconv_close(converter);
    *out_size = (size_t)(end - out);
    return failed ? EILSEQ : 0;
}

bool os_read_double(const char *text, double *number)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    locale_t usual = uselocale(plain);
    *number = strtod(text, NULL);
    uselocale(usual);
    freelocale(plain);
    return true;
}

bool os_matches_glob(const char *glob, const char *text)
{
    return fnmatch(glob, text, 0) == 0;
}

bool os_equal_ignoring_case(const char *a, const char *b)
{
    return strcasecmp(a, b) == 0;
}
