/* Nodes at a newer opset than the one that they were written for. */
#ifndef ONNX_SCHEMA_RAISE_H
#define ONNX_SCHEMA_RAISE_H

#include "graph/dialect.h"

/* As the members of Dialect. */
NodeId raise_node(Graph *graph, Arena *scratch, NodeId node, int64_t from, const char **why);
int64_t raise_version_needed(Graph *graph, Arena *scratch, const Recipe *recipe);
int64_t raise_newest_version(void);
void raise_set_version(Graph *graph, int64_t version);

#endif
