#include "os/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <stdlib.h>
#include <strings.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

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
