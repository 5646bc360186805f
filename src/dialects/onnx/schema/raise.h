/* Nodes at a newer opset than the one that they were written for. */
#ifndef DIALECTS_ONNX_SCHEMA_RAISE_H
#define DIALECTS_ONNX_SCHEMA_RAISE_H

#include "graph/dialect.h"

/* As the member of Dialect. */
NodeId raise_node(Graph *graph, Arena *scratch, NodeId node, int64_t from, const char **why);

#endif
