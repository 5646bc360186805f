/* How large constants are, and which sizes are ordinary for a dtype. */
#ifndef ANALYSIS_MAGNITUDES_H
#define ANALYSIS_MAGNITUDES_H

#include "graph/floats.h"
#include "graph/graph.h"

/* A value of an unknown dtype, or a sequence, may hold floats too. */
bool may_hold_floats(Graph *graph, NodeId value);

/* How many times larger than a number of ordinary size a term may be, and still leave it the digits that matter. */
double magnitude_max_ratio(DType dtype);
/* Whether a factor is so far from 1 that it can take an ordinary number out of the dtype's range. Zero is not. */
bool magnitude_is_extreme(DType dtype, double factor);

/* Of what looks like weights, this reads only a sample. */
FloatFacts magnitude_of_constant(const Tensor *tensor);
/* Replaces the sizes of a sample by those of all elements. */
void magnitude_complete(const Tensor *tensor, FloatFacts *facts);
/* How many rows, columns and so on of a float tensor hold only zeros and subnormal numbers. */
size_t magnitude_count_flushed(const Tensor *tensor);

/* The size of the constant that a node adds, or 0. A mask does not count. `facts` has an entry for each node, by id. */
double magnitude_of_addend(const Graph *graph, NodeId node, const FloatFacts *facts);
/* The size of the constant that a node multiplies by, or 1. */
double magnitude_of_factor(const Graph *graph, NodeId node, const FloatFacts *facts);
/* The `size` of a node's result, from its other facts and those of its operands. */
double magnitude_of_result(const Graph *graph, NodeId node, const FloatFacts *facts);

#endif
