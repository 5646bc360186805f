/* Learning more about the types of a graph than the first inference has found. */
#ifndef ANALYSIS_REFINE_H
#define ANALYSIS_REFINE_H

#include "graph/dialect.h"

/* Finds sizes that only folding would reveal, such as those after a padding that is computed in floats. It computes
 * small constants on the side, so no node changes. The graph has a dialect, and its types have been inferred. */
void refine_types(Graph *graph);
/* Infers each node once more, if the graph has a dialect. */
void refine_infer_again(Graph *graph);
/* Trusts the inputs that are declared as scalars, though no run checks that, and infers what follows. Says whether
 * there was one. */
bool refine_assume_scalars(Graph *graph);
/* Infers all that can be found, for a look ahead. The types are not those that rules may rely on. */
void refine_fully(Graph *graph, ShapePolicy policy);

#endif
