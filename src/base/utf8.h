#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stdint.h>

#include "base/str.h"

/* The bytes of the character that `text` starts with, or 0 if it is not well formed. `text` must not be empty. */
size_t utf8_decode(Str text, uint32_t *code);
/* Writes one to four bytes, and returns how many. */
size_t utf8_encode(uint32_t code, char *bytes);
bool utf8_is_valid(Str text);

#endif
