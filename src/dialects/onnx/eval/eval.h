/* Computes ONNX operators on constants. See `evaluate` in graph/dialect.h. */
#ifndef DIALECTS_ONNX_EVAL_EVAL_H
#define DIALECTS_ONNX_EVAL_EVAL_H

#include "dialects/onnx/shape/context.h"

bool onnx_evaluate(Graph *graph, NodeId node, Tensor *const *inputs, Tensor **outputs, size_t max_bytes);
/* The same for an open context whose `tensors` are filled in. The caller releases its `results`. */
bool eval_in_context(OpContext *ctx, size_t max_bytes);

#endif
