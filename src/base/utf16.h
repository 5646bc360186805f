/* Both functions need room in `out` for twice the text. They stop and return false where it is not well formed. */
#ifndef BASE_UTF16_H
#define BASE_UTF16_H

#include "base/str.h"

bool utf16_to_utf8(Str text, bool is_big_endian, char *out, size_t *out_size);
bool utf16_from_utf8(Str text, bool is_big_endian, char *out, size_t *out_size);

#endif
