/* Sums that take away what was added before, such as `(x + m) - m` or `x / 3 * 3 - x`. Their result is made of rounding
 * errors, on purpose: that is how a model rounds without `Round`, or keeps the lost digits of a sum. */
#ifndef ANALYSIS_CANCELLATION_H
#define ANALYSIS_CANCELLATION_H

#include "graph/floats.h"
#include "graph/graph.h"

/* Whether a computed value cancels out of the node's terms, whatever it holds; with factors that differ between
 * elements, whether it may. `facts` has an entry for each node. */
bool cancellation_is_likely(Graph *graph, NodeId node, const FloatFacts *facts);

#endif
