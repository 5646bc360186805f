/* Whether ONNX Runtime loads what rules build. See `kernel` and `can_copy` in graph/dialect.h. */
#ifndef DIALECTS_ONNX_RUNTIME_RUNTIME_H
#define DIALECTS_ONNX_RUNTIME_RUNTIME_H

#include "graph/dialect.h"

KernelStatus runtime_kernel(Graph *graph, NodeId node);
/* Whether its Identity takes the type. */
bool runtime_copies(Graph *graph, const Type *type);

#endif
