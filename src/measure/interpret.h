/* Computing a small graph with the dialect's own kernels. */
#ifndef MEASURE_INTERPRET_H
#define MEASURE_INTERPRET_H

#include "measure/values.h"

/* The graph has a dialect with `execute`, and its types have been inferred. The outputs live in the graph's heap. */
bool interpret_graph(Graph *graph, const Values *feed, const char *label, Values *outputs, Diags *diags);

#endif
