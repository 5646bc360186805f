/* The table of standard operators: for each, its shape rule and its kernel. */
#ifndef DIALECTS_ONNX_EVAL_OPERATORS_H
#define DIALECTS_ONNX_EVAL_OPERATORS_H

#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/shape/rules.h"

/* How inference follows elements that are not all numbers. */
typedef enum Follow {
    FOLLOW_NONE,
    FOLLOW_OWN,  /* the shape rule does it, if anything does; and the kernel makes its own results */
    FOLLOW_MOVE, /* the kernel only moves the elements of its first input */
    FOLLOW_JOIN, /* or of all its inputs */
    FOLLOW_CAST,
    FOLLOW_UNARY,
    FOLLOW_BINARY,
    FOLLOW_WHERE,
    FOLLOW_RANGE,
    FOLLOW_REDUCE,
} Follow;

/* The variant of an operator that has a body instead of a shape rule. */
typedef enum Flow { FLOW_NONE, FLOW_IF, FLOW_LOOP, FLOW_SCAN, FLOW_MAP } Flow;

typedef struct Operator {
    const char *name;
    /* A letter for each output, of which the last repeats: a digit for the dtype of that input, `?` if the rule
     * decides, or b (bool), i (i32), l (i64), u (u8), f (f32), s (string). */
    const char *dtypes;
    ShapeRule *rule;
    Kernel *kernel;
    uint32_t needs; /* the kernel may count on so many inputs */
    int variant;
    Follow follow;
} Operator;

/* NULL unless it is a standard operator of this graph's version. */
const Operator *operator_find(const Graph *graph, OpId id);
/* Whatever the version; NULL if there is none. */
const Operator *operator_named(const char *name);
/* Fills in `ctx->out`. After false, only its dtypes hold. */
bool operator_shape(const Operator *standard, OpContext *ctx);
/* Needs the outputs' shapes and a tensor for each input. Fills in `ctx->results`, which the caller releases. */
bool operator_run(const Operator *standard, OpContext *ctx, size_t max_bytes);

#endif
