/* Text from files and folders, made harmless for a terminal. Whatever prints such text goes through here. */
#ifndef BASE_PRINTABLE_H
#define BASE_PRINTABLE_H

#include "base/writer.h"

/* The bytes of the character that `text` starts with. 0 if it is not UTF-8, or if it would steer the display: a
 * control code, a line break, or a change of the writing direction. `text` must not be empty. */
size_t printable_length(Str text);

/* As `\x1b`. */
void printable_escape(Writer *out, char byte);
/* Escapes each byte that is not part of a printable character. Its own output passes unchanged. */
void printable_write(Writer *out, Str text);
/* Between two `quote` characters, with escapes for those, for control codes and for what is not UTF-8. */
void printable_quote(Writer *out, Str text, char quote);
/* As `printable_write`, for all that the format makes, so a newline must be written apart. */
PRINTF_LIKE(2) void printable_printf(Writer *out, const char *format, ...);
void printable_vprintf(Writer *out, const char *format, va_list arguments);
/* As `printable_printf`, and then a newline. */
PRINTF_LIKE(2) void printable_line(Writer *out, const char *format, ...);

#endif
