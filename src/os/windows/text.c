#include "os/text.h"

#include "os/windows/system.h"

#include <locale.h>
#include <stdio.h>
#include <wctype.h>

/* MinGW's `strtod` rounds correctly, but has no form that takes a locale. So it gets a copy with the locale's point. */
bool os_read_double(const char *text, double *number)
{
    const char *point = localeconv()->decimal_point;
    if (strcmp(point, ".") == 0) {
        *number = strtod(text, NULL);
        return true;
    }
    size_t length = strspn(text, "+-.0123456789abcdefinptxyABCDEFINPTXY"), whole = strcspn(text, ".");
    size_t capacity = length + strlen(point) + 1;
    char *copy = malloc(capacity);
    if (!copy)
        return false;
    if (whole < length)
        snprintf(copy, capacity, "%.*s%s%.*s", (int)whole, text, point, (int)(length - whole - 1), text + whole + 1);
    else
        snprintf(copy, capacity, "%.*s", (int)length, text);
    *number = strtod(copy, NULL);
    free(copy);
    return true;
}

/* Globs. Those of Windows know no `[...]`, and ignore case. */

/* Moves past one byte, which a backslash may come before. */
static unsigned char take_literal(const char **at)
{
    *at += (*at)[0] == '\\' && (*at)[1];
    return (unsigned char)*(*at)++;
}

/* Moves past one item of a set: a class such as `[:digit:]`, a range or a byte. */
static bool item_has(const char **at, unsigned char byte)
{
    char class[8];
    int length = 0;
    if (sscanf(*at, "[:%7[a-z]:]%n", class, &length) == 1 && length) {
        *at += length;
        return byte < 0x80 && iswctype(byte, wctype(class));
    }
    unsigned char low = take_literal(at), high = low;
    if ((*at)[0] == '-' && (*at)[1] && (*at)[1] != ']') {
        ++*at;
        high = take_literal(at);
    }
    return low <= byte && byte <= high;
}

/* Moves past what stands for one byte. A bracket that is never closed stands for itself. */
static bool matches_byte(const char **glob, unsigned char byte)
{
    if (**glob == '?') {
        ++*glob;
        return true;
    }
    if (**glob == '[') {
        bool is_negated = (*glob)[1] == '!' || (*glob)[1] == '^', has = false;
        const char *first = *glob + 1 + is_negated, *at = first;
        while (*at && (at == first || *at != ']'))
            has |= item_has(&at, byte);
        if (*at) {
            *glob = at + 1;
            return has != is_negated;
        }
    }
    return take_literal(glob) == byte;
}

/* After a mismatch, only the last `*` needs to take one byte more. */
bool os_matches_glob(const char *glob, const char *text)
{
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            retry = text;
        } else if (*glob && matches_byte(&glob, (unsigned char)*text)) {
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !glob[strspn(glob, "*")];
}

bool os_equal_ignoring_case(const char *a, const char *b)
{
    return _stricmp(a, b) == 0;
}
