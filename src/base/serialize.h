/* Numbers and texts as bytes for another process. A message ends in a checksum that also covers its kind and this
 * release, so a reader can rely on the layout of whatever it has opened. */
#ifndef BASE_SERIALIZE_H
#define BASE_SERIALIZE_H

#include "base/writer.h"

void serialize_number(Writer *out, uint64_t number);
/* Text without data, like a NULL string, stays so. */
void serialize_text(Writer *out, Str text);
void serialize_string(Writer *out, const char *string);
/* Ends the message, which is all that the memory writer holds. */
Str serialize_seal(Writer *out, const char *kind);

/* False unless the message is whole, of that kind, and from this release. Otherwise its checksum is cut off. */
bool deserialize_open(Str *message, const char *kind);
/* Each shortens the message. Texts point into it, and are followed by a NUL. */
void deserialize_bytes(Str *message, void *item, size_t size);
uint64_t deserialize_number(Str *message);
Str deserialize_text(Str *message);

#endif
