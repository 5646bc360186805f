/* What the system's library does with text, beyond standard C. */
#ifndef OS_TEXT_H
#define OS_TEXT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum Encoding { ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;

/* `out` must have room for twice `size`. Returns 0 or an errno: EILSEQ if the text is not well formed. */
int os_convert_text(Encoding from, const char *text, size_t size, Encoding to, char *out, size_t *out_size);
/* `strtod` with a point for the decimal point, whatever the locale. False if memory runs out. */
bool os_read_double(const char *text, double *number);
/* With the wildcards of a shell: `*`, `?` and `[...]`. */
bool os_matches_glob(const char *glob, const char *text);
bool os_equal_ignoring_case(const char *a, const char *b);

#endif
