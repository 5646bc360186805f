/* Named operands: one view of what is an attribute in some versions of an operator and an input in others. */
#ifndef DIALECTS_ONNX_SCHEMA_NAMED_H
#define DIALECTS_ONNX_SCHEMA_NAMED_H

#include "dialects/onnx/schema/facts.h"
#include "graph/dialect.h"

/* Where one version keeps an operand. Neither is set if it has none of that name. */
typedef struct Slot {
    const SchemaAttr *attr;
    uint32_t input; /* counted from 1 */
} Slot;

/* `key` may be the operand's name in any version. */
Slot named_slot(const Op *op, const Schema *schema, const char *key);
/* Whether any version has the operand. */
bool named_exists(const Op *op, const char *key);
/* A constant's elements, as a scalar or a flat list; unknown for any other value, and for weights. */
Val named_contents(Arena *scratch, const Tensor *tensor);
/* The number of items of an operand that is a list, even if they are unknown; else -1. */
int64_t named_length(Graph *graph, NodeId node, const char *key);
/* The rank that `count` axes of an operator count back from, given its first input. */
int32_t named_axis_rank(Graph *graph, const Op *op, NodeId input, int64_t count);

/* As the members of Dialect. */
Operand named_operand(Graph *graph, Arena *scratch, NodeId node, const char *key);
bool named_at_default(Graph *graph, Arena *scratch, NodeId node, const Attr *attr);

#endif
