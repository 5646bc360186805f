/* The types of the values of an ONNX graph. See the functions of the same names in graph/dialect.h. */
#ifndef DIALECTS_ONNX_INFER_INFER_H
#define DIALECTS_ONNX_INFER_INFER_H

#include "graph/dialect.h"

void onnx_infer_all(Graph *graph, ShapePolicy policy, Diags *diags);
bool onnx_infer(Graph *graph, NodeId node);
bool onnx_is_impossible(Graph *graph, NodeId node);
bool onnx_enter_call(Graph *graph, NodeId node, bool (*visit)(Graph *, RegionId, void *), void *context);
OpCost onnx_cost(Graph *graph, NodeId node);
/* The body of the local function that an operator calls, if that may be looked into; else 0. */
RegionId onnx_function_of(Graph *graph, OpId op);

#endif
