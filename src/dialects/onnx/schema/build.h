/* Nodes in the form that a graph's opset requires. */
#ifndef DIALECTS_ONNX_SCHEMA_BUILD_H
#define DIALECTS_ONNX_SCHEMA_BUILD_H

#include "dialects/onnx/schema/named.h"

/* As the member of Dialect. */
NodeId build_node(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why);

/* The rest is shared by the steps of building. */

typedef struct Builder {
    Graph *graph;
    Arena *scratch;
    const NodeSpec *spec;
    const Op *op;
    const Schema *schema;
    int64_t version; /* of the operator's domain */
    const char **why;

    Val *inputs;
    uint32_t input_count;
    Attr *attrs; /* coerced, and named as this version names them */
    uint32_t attr_count;
    Attr *lacking; /* named operands that this version does not have */
    uint32_t lacking_count;
} Builder;

/* Gives the reason, and returns false. */
PRINTF_LIKE(2) bool build_refuse(Builder *builder, const char *format, ...);
/* Fills `operands`, which start as NO_NODE, with new references: literals become constants. */
bool build_operands(Builder *builder, NodeId *operands);
/* Whether the draft is valid in this version, as far as can be told. */
bool build_check(Builder *builder, NodeId draft);

#endif
