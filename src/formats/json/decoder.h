/* What the files of the JSON reader share. Each function that can fail reports why. */
#ifndef FORMATS_JSON_DECODER_H
#define FORMATS_JSON_DECODER_H

#include "base/json_tree.h"
#include "graph/graph.h"

typedef struct Decoder {
    Graph *graph;
    const Source *source;
    Diags *diags;
    Arena scratch;  /* for one node of the main graph or a function */
    uint32_t depth; /* of the current value or type */
} Decoder;

/* A key that an object may have. A list of them ends with one that has no name. */
typedef struct JsonField {
    const char *name;
    const Json **value; /* gets NULL if the key is absent */
    bool is_required;
} JsonField;

/* read_fields.c */

/* Always false. */
PRINTF_LIKE(3) bool decoder_fail(Decoder *decoder, const Json *place, const char *format, ...);
/* An absent value is of any kind. */
bool decoder_expect(Decoder *decoder, const Json *json, JsonKind kind);
const Json *decoder_member(Decoder *decoder, const Json *object, const char *key);
/* `what` is the object, as in "a node". Null counts as absent, unless the key is required. */
bool decoder_fields(Decoder *decoder, const Json *object, const char *what, const JsonField *fields);
/* An item of an object, or of a list of pairs. */
bool decoder_entry(Decoder *decoder, const Json *map, const Json *item, const Json **key, const Json **value);
bool decoder_expect_map(Decoder *decoder, const Json *map);
/* A string, or `{"base64": …}`. The text lasts as long as the graph. */
bool decoder_is_text(Decoder *decoder, const Json *json);
bool decoder_text(Decoder *decoder, const Json *json, Str *text);
/* The same, but it must not be empty. */
bool decoder_name(Decoder *decoder, const Json *json, Str *name);

/* read_value.c: the results last as long as the graph */

bool decoder_integer(Decoder *decoder, const Json *json, int64_t least, int64_t *integer);
bool decoder_type(Decoder *decoder, const Json *json, const Type **type);
/* Anything but a graph, a block or a parameter. */
bool decoder_value(Decoder *decoder, const Json *json, Val *value);

#endif
