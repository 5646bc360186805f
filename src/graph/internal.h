/* What the files of this folder share and nobody else needs. */
#ifndef GRAPH_INTERNAL_H
#define GRAPH_INTERNAL_H

#include "graph/graph.h"

/* Takes an attached node out of its region, leaving its references alone. */
void region_detach(Graph *graph, NodeId node);
/* Two nodes of one list have exchanged their `infos`: mends the list. */
void region_note_exchange(Graph *graph, NodeId a, NodeId b);

/* These keep `links` in step, and are called only while the graph is tracked. */
void uses_link_operands(Graph *graph, NodeId node);
void uses_unlink_operands(Graph *graph, NodeId node);
/* Call it before the operand itself changes. */
void uses_relink_operand(Graph *graph, NodeId node, uint32_t index, NodeId value);
void uses_place(Graph *graph, NodeId node);
void uses_note_renumbered(Graph *graph, RegionId region, uint64_t low, uint64_t high);

/* Inputs, captures, further outputs and returns belong to a region without being in its list. */
static inline bool region_lists(OpId op)
{
    return op >= OP_FIRST || op == OP_CONST || op == OP_OPAQUE || op == OP_BLOCK || op == OP_ARGUMENT;
}

#endif
