/* Walking below nodes, operands first, on the graph's stack. A node comes up twice: when it is reached, and, if it was
 * then opened, once more when all that was pushed for it is done. */
#ifndef GRAPH_POSTORDER_H
#define GRAPH_POSTORDER_H

#include "graph/graph.h"

static inline void postorder_push_operands(Graph *graph, NodeId node)
{
    for (uint32_t i = graph_arity(graph, node); i-- > 0;)
        if (graph_operand(graph, node, i))
            vec_push(graph->heap, &graph->walk, graph_operand(graph, node, i));
}

/* Marks the node; the caller clears that after the walk. */
static inline void postorder_open(Graph *graph, NodeId node)
{
    graph->nodes[node].flags |= NODE_MARKED;
    vec_push(graph->heap, &graph->walk, node);
    vec_push(graph->heap, &graph->walk, NO_NODE);
}

/* NO_NODE once the stack is back at `base`. */
static inline NodeId postorder_next(Graph *graph, size_t base, bool *is_done)
{
    if (graph->walk.count == base)
        return NO_NODE;
    NodeId node = vec_pop(&graph->walk);
    *is_done = !node;
    return node ? node : vec_pop(&graph->walk);
}

#endif
