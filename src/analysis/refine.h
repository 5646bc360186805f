/* Sizes that only folding would reveal, such as those after a padding that is computed in floats. */
#ifndef ANALYSIS_REFINE_H
#define ANALYSIS_REFINE_H

#include "graph/graph.h"

/* Computes small constants on the side, and adds what they tell to the types. No node changes. The graph has a dialect,
 * and its types have been inferred. */
void refine_types(Graph *graph);

#endif
