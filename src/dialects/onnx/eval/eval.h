/* Computes ONNX operators on constants. See `evaluate` in graph/dialect.h. */
#ifndef DIALECTS_ONNX_EVAL_EVAL_H
#define DIALECTS_ONNX_EVAL_EVAL_H

#include "graph/graph.h"

bool onnx_knows_meaning(const Op *op);
bool onnx_evaluate(Graph *graph, NodeId node, Tensor *const *inputs, Tensor **outputs, size_t max_bytes);

#endif
