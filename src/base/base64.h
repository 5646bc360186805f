/* Base64 with padding, as in RFC 4648. */
#ifndef BASE_BASE64_H
#define BASE_BASE64_H

#include "base/writer.h"

void base64_write(Writer *out, Str bytes);
/* The bytes that the text stands for, if it is well formed. */
size_t base64_size(Str text);
/* `bytes` must have room for those. False if it is not well formed. */
bool base64_decode(Str text, char *bytes);

#endif
