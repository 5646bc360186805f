/* Named operands and building, with or without a dialect. */
#ifndef GRAPH_OPERAND_H
#define GRAPH_OPERAND_H

#include "graph/dialect.h"

Operand operand_get(Graph *graph, Arena *scratch, NodeId node, const char *key);
bool operand_at_default(Graph *graph, Arena *scratch, NodeId node, const Attr *attr);
/* Among the operator's `defaults`, or none. */
Val operand_default(const Op *op, const char *key);
/* `operand_get` and `operand_at_default` by what is stored and by the operator's `defaults` alone. */
Operand operand_get_plain(Graph *graph, Arena *scratch, NodeId node, const char *key);
bool operand_at_default_plain(Graph *graph, Arena *scratch, NodeId node, const Attr *attr);

/* A draft with its types inferred, or NO_NODE and a reason. It copies nested graphs, and clone.c builds nodes through
 * it, so this is where the two recurse as deep as graphs nest. */
NodeId operand_build(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why);
/* A draft that stores the spec as it stands: for operators without a schema. */
NodeId operand_build_plain(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why);
/* A new reference to a node, or a new constant for a tensor or a literal; NO_NODE if it is neither or does not fit.
 * With an unknown dtype, floats become f32 in a dialect and f64 without one. */
NodeId operand_to_node(Graph *graph, Val value, DType dtype);

#endif
