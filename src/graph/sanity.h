/* The invariants of a graph, checked from scratch. */
#ifndef GRAPH_SANITY_H
#define GRAPH_SANITY_H

#include "graph/graph.h"

/* NULL if all hold, else the first that does not. Nobody may be holding a draft or an extra reference. */
const char *sanity_check(Graph *graph);

#endif
