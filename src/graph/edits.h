/* Which parts of compiler IR have changed since some moment, so that a pass need not look at the others again. The
 * moment is the graph's `edits`. A *unit* is an isolated region, such as the body of a function, with the regions in it
 * that are not isolated themselves. */
#ifndef GRAPH_EDITS_H
#define GRAPH_EDITS_H

#include "graph/graph.h"

/* For caches.h. */
static inline void edits_note(Graph *graph, NodeId node)
{
    if (UNLIKELY(graph->is_ir) && graph_has(graph, node, NODE_ATTACHED))
        graph_region_of(graph, node)->edited_at = ++graph->edits;
}

/* For each region, whether its unit or one around that has changed. The caller frees the array. */
bool *edits_since(Graph *graph, uint64_t moment);

#endif
