/* What the system's library does with text, beyond standard C. */
#ifndef OS_TEXT_H
#define OS_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* `strtod` with a point for the decimal point, whatever the locale. False if memory runs out. */
bool os_read_double(const char *text, double *number);
/* With the wildcards of a shell: `*`, `?` and `[...]`. */
bool os_matches_glob(const char *glob, const char *text);
bool os_equal_ignoring_case(const char *a, const char *b);

#endif
