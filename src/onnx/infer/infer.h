/* The types of the values of an ONNX graph. See `infer_all`, `infer` and `is_impossible` in graph/dialect.h. */
#ifndef ONNX_INFER_INFER_H
#define ONNX_INFER_INFER_H

#include "graph/dialect.h"

void onnx_infer_all(Graph *graph, DeclaredShapes declared, Diags *diags);
bool onnx_infer(Graph *graph, NodeId node);
bool onnx_is_impossible(Graph *graph, NodeId node);

#endif
