/* The inputs and outputs of a wide node as lists of values. They are kept, since each of its many readers may ask. */
#ifndef GRAPH_LISTS_H
#define GRAPH_LISTS_H

#include "graph/graph.h"

/* Both give NULL for a node that is not wide, or not in a tracked graph. The items last as long as the node. */
const Val *lists_of_inputs(Graph *graph, NodeId node);
const Val *lists_of_outputs(Graph *graph, NodeId node);

/* For caches.h. The first two need `graph->lists` to exist. */
void lists_set_input(Graph *graph, NodeId node, uint32_t index, NodeId value);
void lists_forget(Graph *graph, NodeId node);
void lists_free(Graph *graph);

#endif
