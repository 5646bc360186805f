/* Reading JSON. The tree points into the text, so numbers stay exact and every value knows its place. */
#ifndef BASE_JSON_TREE_H
#define BASE_JSON_TREE_H

#include "base/diag.h"

enum { JSON_MAX_DEPTH = 1500 };

typedef enum JsonKind { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_STRING, JSON_LIST, JSON_OBJECT } JsonKind;

/* Values lie in one array, in the order of the text. The value of a key follows the key. */
typedef struct Json {
    JsonKind kind;
    uint32_t offset, length; /* without the quotes of a string */
    uint32_t count;          /* of items, or of keys */
    uint32_t size;           /* in the array: itself and all that is in it, or in the value of a key */
} Json;

/* One block of the heap, or NULL after an error. Beyond standard JSON it takes `NaN`, `Infinity` and `-Infinity` as
 * numbers, since Python writes those. */
Json *json_parse(Heap *heap, const Source *source, Diags *diags);

/* The items of a list, or the keys of an object. There are none in NULL. */
#define json_each(item, json) \
    for (const Json *(item) = json_first(json); (item) && (item) < (json) + (json)->size; (item) += (item)->size)

static inline const Json *json_first(const Json *json)
{
    return json ? json + 1 : NULL;
}

static inline Span json_span(const Source *source, const Json *json)
{
    return (Span){source, json->offset, json->length};
}

/* It points into the source, unless the string has escapes. */
Str json_string(Arena *arena, const Source *source, const Json *string);
/* The value of the first such key, or NULL. */
const Json *json_member(Arena *arena, const Source *source, const Json *object, const char *key);
/* Whether the text is a number, as `json_parse` takes them. */
bool json_is_number(Str text);
/* "a list", "null": for messages. */
const char *json_kind_name(JsonKind kind);
/* The way to the innermost value at this offset, such as `$.nodes[2].op`. */
void json_write_path(Writer *out, const Source *source, const Json *root, uint32_t offset);

#endif
