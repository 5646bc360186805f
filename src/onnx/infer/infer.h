/* The types of the values of an ONNX graph. See `infer_all` and `infer` in graph/dialect.h. */
#ifndef ONNX_INFER_INFER_H
#define ONNX_INFER_INFER_H

#include "graph/dialect.h"

void onnx_infer_all(Graph *graph, DeclaredShapes declared, Diags *diags);
bool onnx_infer(Graph *graph, NodeId node);

#endif
