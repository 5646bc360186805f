/* Whether a graph is the one that a test expects. */
#ifndef VERIFY_EXPECTED_H
#define VERIFY_EXPECTED_H

#include "graph/graph.h"

/* NULL if the main graphs agree in structure, else the first difference, in `arena`. Names and sharing do not count;
 * effects and nodes without readers do. `vague` gives the Vagueness of the expected constants. */
const char *compare_graphs(Graph *expected, Graph *actual, const IntMap *vague, Arena *arena);

#endif
