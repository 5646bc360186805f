/* Whether ONNX Runtime loads what rules build. See `kernel` and `can_copy` in graph/dialect.h. */
#ifndef DIALECTS_ONNX_RUNTIME_RUNTIME_H
#define DIALECTS_ONNX_RUNTIME_RUNTIME_H

#include "graph/dialect.h"

KernelStatus runtime_kernel(Graph *graph, NodeId node);
/* Whether its Identity takes the type. */
bool runtime_copies(Graph *graph, const Type *type);
/* Whether the node is one of the runtime's own, with an attribute that it has never heard of. In a later release that
 * may mean anything. */
bool runtime_lacks_attribute(const Graph *graph, NodeId node);

#endif
