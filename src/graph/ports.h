/* Changing what the main graph takes and gives. The graph must be tracked. */
#ifndef GRAPH_PORTS_H
#define GRAPH_PORTS_H

#include "graph/graph.h"

/* Adds `count` outputs after those that it has. Each needs a declared type, and a name that no value has. */
void ports_add_outputs(Graph *graph, const NodeId *values, const RegionOutput *outputs, uint32_t count);
/* Replaces a constant of the main graph by a last input of its name, whose default it is. `rule` counts from 1. */
void ports_thaw(Graph *graph, NodeId constant, uint32_t rule);
static inline bool ports_is_thawed(const Graph *graph, NodeId input)
{
    return graph->infos[input].rule && graph_extra(graph, input)->initial;
}
/* The reverse, for those inputs or for all that have a default. Returns how many. */
uint64_t ports_freeze(Graph *graph, bool only_thawed);

#endif
