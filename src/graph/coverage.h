/* Which nested graphs some runs have entered, of those that they came to and that some input might enter. */
#ifndef GRAPH_COVERAGE_H
#define GRAPH_COVERAGE_H

#include "graph/graph.h"

typedef struct Branch {
    RegionId region;
    bool has_run;
} Branch;

typedef Vec(Branch) Coverage;

static inline void coverage_add(Heap *heap, Coverage *coverage, Branch branch)
{
    vec_each (known, coverage) {
        if (known->region == branch.region) {
            known->has_run |= branch.has_run;
            return;
        }
    }
    vec_push(heap, coverage, branch);
}

/* The first that has not run, or 0. */
static inline RegionId coverage_first_skipped(const Coverage *coverage)
{
    vec_each (branch, coverage)
        if (!branch->has_run)
            return branch->region;
    return 0;
}

#endif
