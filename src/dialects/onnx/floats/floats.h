/* What ONNX's operators do to floats. Both are members of Dialect. */
#ifndef DIALECTS_ONNX_FLOATS_FLOATS_H
#define DIALECTS_ONNX_FLOATS_FLOATS_H

#include "graph/dialect.h"

uint32_t onnx_float_class(const Op *op);
FloatFacts onnx_float_facts(Graph *graph, NodeId node, uint32_t class_index, const FloatFacts *known);

#endif
