/* Joining neighbours into clusters, as far as that makes no cycle. */
#ifndef PASSES_SCHEDULE_CLUSTER_H
#define PASSES_SCHEDULE_CLUSTER_H

#include "passes/schedule/dag.h"

/* Joins the vertices that are `joinable` and read one another. Where two such stay apart, some path between their
 * clusters leads through a vertex that is not joinable, so no cluster can grow.
 *
 * Afterwards the nodes of each cluster stand together in the region's list. `order` receives the vertices as they now
 * stand, and `leaders` for each vertex one of its cluster, the same for all. The graph must be tracked. */
void cluster_find(const Dag *dag, const bool *joinable, IdVec *order, Vertex *leaders);

#endif
