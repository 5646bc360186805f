/* What one run of a graph costs, operator by operator. The dialect costs each node. */
#ifndef ANALYSIS_COST_H
#define ANALYSIS_COST_H

#include "graph/graph.h"

/* Why something is missing from the costs. */
typedef enum Gap {
    GAP_OPERATOR, /* the dialect has no cost for it */
    GAP_WORK,     /* its work depends on sizes that are not numbers */
    GAP_ROUNDS,   /* its body is counted once, since it is not known how often that runs */
    GAP_BYTES,    /* an output has a size that is not a number */
    GAP_GROUP,    /* it is a group, whose inner values are taken to need no memory */
    GAP_COUNT
} Gap;

typedef struct Costs {
    double flops, multiply_adds; /* a multiply-add is two flops */
    double parameters, parameter_bytes;
    double peak;            /* the most bytes that are live while one of these nodes runs */
    size_t gaps[GAP_COUNT]; /* how many nodes */
} Costs;

/* `by_op` has an entry for each operator, in the graph's heap. A stored tensor counts for its first reader, and for
 * OP_CONST if no operator reads it. */
typedef struct GraphCosts {
    Costs *by_op;
    Costs total;
} GraphCosts;

/* The graph has a dialect, and its types have been inferred; this refines them. */
GraphCosts cost_of_graph(Graph *graph);
/* Sums all but the peaks, of which it keeps the higher. */
void cost_add(Costs *total, const Costs *part);

#endif
