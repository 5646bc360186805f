/* Dominators of a control-flow graph whose blocks are numbers. Block 0 is the entry. */
#ifndef GRAPH_FLOW_H
#define GRAPH_FLOW_H

#include "base/arena.h"
#include "base/vec.h"

typedef struct Flow {
    IdVec starts; /* where each block's successors begin in `targets`, and where the last block's end */
    IdVec targets;
} Flow;

/* A block dominates the `size` blocks from its place on. One that cannot be reached has the size 0. */
typedef struct DominatorTree {
    /* The tree in preorder, with the children of a block in reverse postorder; then what cannot be reached. So only
     * an edge that closes a loop leads backward. */
    uint32_t *order;
    uint32_t *places, *sizes; /* by block */
    uint32_t reached;
} DominatorTree;

DominatorTree flow_dominators(Arena *arena, const Flow *flow);
void flow_free(Heap *heap, Flow *flow);

#endif
