/* The steps of `simplify_blocks`. Each works on one region whose blocks can all be reached and have been analysed, and
 * returns how many changes it made. */
#ifndef PASSES_BLOCKS_BLOCKS_H
#define PASSES_BLOCKS_BLOCKS_H

#include "graph/blocks.h"

static inline bool is_branch(const Graph *graph, NodeId node)
{
    return graph_op_of(graph, node)->flags & OP_BRANCH;
}

/* Replaces a branch by one with other inputs, and with other successors unless those are NULL. */
void rebuild_branch(Graph *graph, NodeId branch, const IdVec *operands, const Val *successors);

/* Replaces those that always get one value, and removes those that no effect depends on. */
uint64_t simplify_arguments(Graph *graph, RegionId region);

#endif
