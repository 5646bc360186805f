/* What the files of the JSON writer share. */
#ifndef FORMATS_JSON_ENCODER_H
#define FORMATS_JSON_ENCODER_H

#include "graph/graph.h"

/* A string if it is UTF-8, and otherwise as `encode_bytes`. */
void encode_text(Writer *out, Str text);
void encode_bytes(Writer *out, Str bytes);
void encode_type(Graph *graph, Writer *out, const Type *type);
void encode_tensor(Graph *graph, Writer *out, const Tensor *tensor);
/* Anything but a nested graph. */
void encode_value(Graph *graph, Writer *out, Val value);

/* What stands for a part of a model that the engine does not understand. */
#define ELIDED "{\"elided\": true}"

#endif
