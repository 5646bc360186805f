/* Orders in which a region may need less memory. Finding the best is NP-hard, so these are heuristics, and the caller
 * measures what they propose. */
#ifndef PASSES_SCHEDULE_PROPOSAL_H
#define PASSES_SCHEDULE_PROPOSAL_H

#include "analysis/memory.h"
#include "passes/schedule/dag.h"

/* In each, a node that frees as much as it takes runs as soon as it can, and what is computed from weights alone runs
 * when it is needed. */
typedef enum Strategy {
    STRATEGY_KEEP,        /* the other nodes keep their order */
    STRATEGY_DEFER,       /* those that give more than they read wait until they are needed, too */
    STRATEGY_DEPTH_FIRST, /* one output after another, and of a node's inputs first the one that is hardest to get */
    STRATEGY_COUNT
} Strategy;

/* Fills the empty `order`, in about linear time. `memory` gives the sizes. */
void proposal_make(const Dag *dag, const Memory *memory, Strategy strategy, IdVec *order);

#endif
