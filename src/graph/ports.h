/* Changing what the main graph takes and gives. The graph must be tracked. */
#ifndef GRAPH_PORTS_H
#define GRAPH_PORTS_H

#include "graph/graph.h"

/* Adds `count` outputs after those that it has. Each needs a declared type, and a name that no value has. */
void ports_add_outputs(Graph *graph, const NodeId *values, const RegionOutput *outputs, uint32_t count);
/* Replaces a constant of the main graph by an input of its name, whose default it is. Returns that input. */
NodeId ports_thaw(Graph *graph, NodeId constant);
/* The reverse, for every input that has a default, or only for those that a rule made. Returns how many. */
uint64_t ports_freeze(Graph *graph, bool only_built);

#endif
