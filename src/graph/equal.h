/* "Equal" as the rule language means it. */
#ifndef GRAPH_EQUAL_H
#define GRAPH_EQUAL_H

#include "graph/graph.h"

/* The same value, constants of the same type and content, or pure nodes that are equal in structure.
 * `*steps` grows by the number of pairs compared. */
bool equal_values(Graph *graph, Arena *scratch, NodeId a, NodeId b, uint64_t *steps);
/* The same operator, counts of inputs and outputs, and effective attributes. Says nothing of the operands. */
bool equal_heads(Graph *graph, Arena *scratch, NodeId a, NodeId b);

/* In compiler IR, a type is part of what a value is. A draft may have none yet. */
static inline bool equal_in_type(Graph *graph, NodeId a, NodeId b)
{
    return !graph->is_ir || !graph_type(graph, a) || !graph_type(graph, b) ||
           type_equal(graph_type(graph, a), graph_type(graph, b));
}

/* The number of inputs, without omitted ones at the end. */
static inline uint32_t equal_arity(const Graph *graph, NodeId node)
{
    uint32_t arity = graph_arity(graph, node);
    while (arity && !graph_operands(graph, node)[arity - 1])
        arity--;
    return arity;
}

#endif
