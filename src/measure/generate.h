/* Inputs that a model is likely to accept, the same each time. */
#ifndef MEASURE_GENERATE_H
#define MEASURE_GENERATE_H

#include "measure/values.h"

/* For each input without a default, of any of the graphs. A size that is a number in one graph holds for all. Their
 * types have been inferred, and the result lives in the arena and its heap. */
bool generate_feed(Graph *const *graphs, size_t count, Arena *arena, Values *feed, Diags *diags);

#endif
