/* The opset of a graph as a whole. */
#ifndef DIALECTS_ONNX_SCHEMA_VERSION_H
#define DIALECTS_ONNX_SCHEMA_VERSION_H

#include "graph/dialect.h"

/* As the members of Dialect. */
int64_t version_newest(void);
void version_set(Graph *graph, int64_t version);
int64_t version_needed(Graph *graph, Arena *scratch, const NodeSpec *spec);

#endif
