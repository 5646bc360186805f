/* Simulated memory. Nodes run one at a time, in their region's order. A value takes its bytes from the start of the
 * node that computes it to the end of its last reader; outputs stay, and weights are not counted. A node with a body
 * also needs the peak of the values inside that body, unless it is a group, whose back end keeps those to itself.
 *
 * The graph must be tracked. Amounts are doubles, which are exact for every size that can exist and never overflow. */
#ifndef ANALYSIS_MEMORY_H
#define ANALYSIS_MEMORY_H

#include "graph/graph.h"

/* How many nodes one walk visits inside the calls of local functions, whose number can grow exponentially. */
static inline size_t memory_max_called_nodes(const Graph *graph)
{
    return (1 << 18) + 64 * graph->operator_count;
}

/* Start one as `(Memory){.graph = graph}`. */
typedef struct Memory {
    Graph *graph;
    const DimGuess *guess; /* for symbolic sizes; without one, such a value takes nothing */
    /* May be NULL. It hears of each node, with all that is live while that runs. */
    void (*watch)(void *context, NodeId node, double live);
    void *context;
    IdVec unread; /* for each value, its uses that have not run yet */
    size_t called_nodes;
} Memory;

/* False if the type does not tell. */
bool memory_size(Graph *graph, NodeId value, const DimGuess *guess, double *bytes);
/* What the value adds while it lives: nothing for a weight, or for what belongs to the node that runs its region. */
double memory_of_value(const Memory *memory, NodeId value);
double memory_peak(Memory *memory, RegionId region);
void memory_free(Memory *memory);

#endif
