/* A feed is a tensor for each input of a model. */
#ifndef MEASURE_FEED_H
#define MEASURE_FEED_H

#include "measure/values.h"

/* Whether it has all that each graph needs, in its types, and nothing that none of them takes. */
bool feed_check(const Values *feed, const char *path, Graph *const *graphs, size_t count, Diags *diags);
/* Gives a fresh graph's inputs the types of the feed, and infers the rest. */
void feed_infer(const Values *feed, Graph *graph);
/* Its names and types, on a line or two. */
const char *feed_text(Arena *arena, const Values *feed);

#endif
