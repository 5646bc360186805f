/* Groups: local functions that hold the nodes which one back end runs in one go. The operator's name says whose it is,
 * as in `regraft.npu::Group1`, so that a group is still one after it has been written and read. */
#ifndef GRAPH_GROUP_H
#define GRAPH_GROUP_H

#include "graph/graph.h"

/* Letters, digits and `_`, and not a digit first. */
bool group_is_backend_name(Str name);
/* The back end whose group this operator calls; empty if it is another operator. */
Str group_backend(const Op *op);
/* The same for the group that a region is, or lies in. */
Str group_backend_of(const Graph *graph, RegionId region);

/* A new operator for a group, numbered above `*number`, which becomes its number. 0 if there are too many operators. */
OpId group_new_op(Graph *graph, Str backend, uint32_t *number);
/* Replaces the nodes by a call of `op`, and returns the body that it defines with them. They are pure, unpinned and
 * without nested graphs, and follow one another in their region's list. The graph must be tracked.
 *
 * A constant moves into the body if it is small or nothing else reads it, so that rules see it there. The body's values
 * keep the types that they had, since it has no other call. */
RegionId group_outline(Graph *graph, OpId op, const NodeId *nodes, size_t count);

#endif
