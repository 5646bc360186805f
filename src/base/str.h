/* Slices of text or bytes that someone else owns. */
#ifndef BASE_STR_H
#define BASE_STR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Str {
    const char *data;
    size_t length;
} Str;

/* The two arguments of a "%.*s". */
#define STR_ARG(text) (int)(text).length, ((text).data ? (text).data : "")

static inline Str str_of(const char *text)
{
    return (Str){text, strlen(text)};
}

static inline bool str_equal(Str a, Str b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool str_is(Str text, const char *other)
{
    return str_equal(text, str_of(other));
}

bool str_starts_with(Str text, Str prefix);
bool str_ends_with(Str text, Str suffix);

/* The ending of a regular noun after that number. */
static inline const char *plural_s(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Finds the name that a misspelt one most likely meant: offer every candidate, then read `best`. */
typedef struct Suggestion {
    Str wrong, best; /* `best` stays empty if nothing is near */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, Str candidate);

/* -1 for any other character. */
static inline int hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    int lower = c | 0x20;
    if (lower >= 'a' && lower <= 'f')
        return lower - 'a' + 10;
    return -1;
}

#endif
