/* The e-graph as it was at the start of a round, sorted for matching. Rules change the e-graph while they read this, so
 * no list of matches is ever stored. */
#ifndef EGRAPH_INDEX_H
#define EGRAPH_INDEX_H

#include "egraph/egraph.h"

typedef struct EEntry {
    EId node, leader;
    uint32_t head, op;
    uint32_t changed;   /* the first round that sees its operands, and what is known of them and of its class */
    uint32_t timestamp; /* the later of that, and the first that sees it in its class */
    EId args[INLINE_ARGS];
} EEntry;

/* The entries of a class, by operator and then by age. */
typedef struct ERange {
    uint32_t first, end;
    uint32_t newest; /* their latest `timestamp` */
} ERange;

/* Zero is an empty one. */
typedef struct EIndex {
    Vec(EEntry) entries;
    Vec(ERange) ranges; /* for each leader */
    IdVec roots;        /* places in `entries`, by operator and then by age */
    IdVec op_starts;    /* for each operator, where it starts in those; and two more */
    IdVec spill;
} EIndex;

/* Each needs a rebuilt e-graph, and takes up its `news`. */

void eindex_build(EIndex *index, EGraph *egraph);
/* Only for the matches that hold something new, of patterns that open classes down to `height` below their root. So a
 * round that follows a small change costs little. If much has changed, it indexes all. */
void eindex_update(EIndex *index, EGraph *egraph, uint32_t height);

#define eindex_each(entry, index, leader)                                                      \
    for (const EEntry *(entry) = (index)->entries.items + (index)->ranges.items[leader].first; \
         (entry) < (index)->entries.items + (index)->ranges.items[leader].end; (entry)++)

#endif
