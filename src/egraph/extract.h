/* Extraction: one e-node for each class, without a cycle, so that the roots cost little. */
#ifndef EGRAPH_EXTRACT_H
#define EGRAPH_EXTRACT_H

#include "egraph/index.h"

typedef struct Extractor {
    const EGraph *egraph;  /* rebuilt */
    const EIndex *index;   /* of it as it is */
    const double *weights; /* for each e-node; none is negative */
    IdVec roots;           /* leaders */
} Extractor;

/* A *choice* has an e-node for each leader. Those that are returned live in the e-graph's heap. */

/* The cheapest, if a class is paid for each time that it is read. */
EId *extract_tree(const Extractor *extractor);
/* A cheap one, if a class is paid for once. That is NP-hard: it is the cheapest if a bounded search gets through all
 * choices. It costs no more than `start`, which has no cycle, and has an e-node at least for all that the roots need.
 */
EId *extract_shared(const Extractor *extractor, const EId *start);

/* The classes that the roots need, operands first. */
IdVec extract_needed(const Extractor *extractor, const EId *choice);
double extract_shared_cost(const Extractor *extractor, const EId *choice);

/* For the files of this folder */

/* Bottom-up, where an e-node's operands share what lies a little way below them. */
EId *extract_greedy(const Extractor *extractor);
/* Replaces the classes by all that they need, operands first. */
void extract_sort(const Extractor *extractor, const EId *choice, IdVec *classes);
/* Changes one e-node at a time while that helps. The choice has one for each class. */
void extract_improve(const Extractor *extractor, EId *choice);
/* Branch and bound. */
void extract_search(const Extractor *extractor, EId *choice);

/* Sums of weights differ in their last digits with their order. */
static inline bool extract_is_cheaper(double cost, double other)
{
    return cost < other * (1 - 0x1p-44);
}

#endif
