/* Runs a node whatever it holds or calls. See the functions of the same names in graph/dialect.h. */
#ifndef DIALECTS_ONNX_EXECUTE_EXECUTE_H
#define DIALECTS_ONNX_EXECUTE_EXECUTE_H

#include "graph/dialect.h"

bool onnx_knows_meaning(Graph *graph, OpId op);
bool onnx_execute(Graph *graph, NodeId node, Execution *execution);

#endif
