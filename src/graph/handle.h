/* A way to name a node that may be freed meanwhile, and its id used again. The graph must be tracked. */
#ifndef GRAPH_HANDLE_H
#define GRAPH_HANDLE_H

#include "graph/graph.h"

/* All zero, it names no node. */
typedef struct NodeHandle {
    NodeId node;
    uint32_t serial;
} NodeHandle;

typedef Vec(NodeHandle) HandleVec;

static inline NodeHandle handle_of(const Graph *graph, NodeId node)
{
    return (NodeHandle){node, graph->links[node].serial};
}

static inline bool handle_is_alive(const Graph *graph, NodeHandle handle)
{
    return handle.serial && graph->links[handle.node].serial == handle.serial;
}

#endif
