#include "graph/edits.h"

/* The outermost region of the unit. */
static RegionId unit_of(const Graph *graph, RegionId region)
{
    for (NodeId owner;
         (owner = graph_region(graph, region)->owner) && !(graph_op_of(graph, owner)->flags & OP_ISOLATED);)
        region = graph->infos[owner].region;
    return region;
}

bool *edits_since(Graph *graph, uint64_t moment)
{
    bool *has_changed = heap_new(graph->heap, bool, graph->regions.count);
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (graph_region(graph, id)->edited_at > moment)
            has_changed[unit_of(graph, id)] = true;
    for (RegionId id = 0; id < graph->regions.count; id++) {
        for (RegionId inner = id; graph_region(graph, inner)->owner && !has_changed[id];) {
            inner = graph->infos[graph_region(graph, inner)->owner].region;
            has_changed[id] = has_changed[inner];
        }
    }
    return has_changed;
}
