/* What an operand is when a node leaves it out. */
#ifndef DIALECTS_ONNX_SCHEMA_DEFAULTS_H
#define DIALECTS_ONNX_SCHEMA_DEFAULTS_H

#include "dialects/onnx/schema/schema.h"

/* Whatever the node stores under `key` is ignored. `none` if there is no default, and unknown if it depends on
 * something unknown. For an operand that this version lacks, the value that would give its behaviour. */
Val defaults_value(Graph *graph, Arena *scratch, NodeId node, const Schema *schema, const char *key);

#endif
