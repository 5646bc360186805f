/* As `Dialect` describes these. */
#ifndef DIALECTS_ONNX_SURGERY_H
#define DIALECTS_ONNX_SURGERY_H

#include "graph/graph.h"

NodeId onnx_convert(Graph *graph, NodeId value, DType dtype);
NodeId onnx_follow_resize(Graph *graph, NodeId node, const Type *old_input, const Type *old_output);
bool onnx_ignores_resize(Graph *graph, NodeId node, const Type *old_input, const Type *old_output);

#endif
