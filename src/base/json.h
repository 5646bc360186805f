/* What writing JSON needs beyond printf. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/writer.h"

/* In quotes. JSON is UTF-8 and a name may be any bytes, so each byte that is not part of a character becomes `?`. */
void json_write_string(Writer *out, Str text);
/* NULL is `null`. */
void json_write_text(Writer *out, const char *text);

#endif
