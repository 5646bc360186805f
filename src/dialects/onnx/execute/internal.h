/* A plain interpreter. It shares no code with inlining, so that it can check that. */
#ifndef DIALECTS_ONNX_EXECUTE_INTERNAL_H
#define DIALECTS_ONNX_EXECUTE_INTERNAL_H

#include "dialects/onnx/eval/operators.h"
#include "graph/dialect.h"

typedef struct Frame Frame;

/* One run of one node. */
typedef struct Step {
    OpContext ctx; /* for the attributes, and the numbers of inputs and outputs */
    Heap *heap;
    const Datum *inputs; /* at least FIXED_INPUTS */
    Datum *outputs;      /* absent at first. Whoever made the step frees them if it fails */
    Execution *execution;
    Frame *frame;
    /* Runs a nested graph of the node, by way of steps of its own. It replaces what `outputs` held. */
    bool (*run_body)(const struct Step *step, RegionId body, const Datum *inputs, Datum *outputs);
} Step;

/* False where the node is invalid for these inputs, or runtimes differ on it. */
typedef bool Action(Step *step);

/* Whether it is a tensor of one integer or bool, which is then `*number`. */
static inline bool only_element(const Datum *datum, int64_t *number)
{
    if (!datum->tensor || datum->tensor->count != 1 || !dtype_is_exact(datum->tensor->dtype))
        return false;
    *number = tensor_int(datum->tensor, 0);
    return true;
}

static inline Tensor *new_scalar(Heap *heap, DType dtype, uint32_t rank, int64_t number)
{
    assert(rank <= 1);
    Tensor *scalar = tensor_new(heap, dtype, rank, &(int64_t){1});
    tensor_set_int(scalar, 0, number);
    return scalar;
}

/* control.c */
Action execute_if, execute_loop, execute_scan, execute_sequence_map;

/* sequence.c */
Action execute_sequence_empty, execute_sequence_construct, execute_sequence_insert, execute_sequence_erase,
    execute_sequence_at, execute_sequence_length, execute_split_to_sequence, execute_concat_from_sequence,
    execute_optional, execute_has_element, execute_get_element, execute_identity;

/* axis.c. Those that make a tensor give NULL if they cannot. An axis may be negative. */

/* The length of an axis; -1 if there is none. */
int64_t axis_length(const Tensor *whole, int64_t axis);
/* A stretch of an axis. */
Tensor *axis_cut(Heap *heap, const Tensor *whole, int64_t axis, int64_t start, int64_t length);
/* What lies at one index of an axis, without that axis. */
Tensor *axis_pick(Heap *heap, const Tensor *whole, int64_t axis, int64_t index);
/* The items of a sequence, one after the other along an axis, which is a new one if `stacks`. */
Tensor *axis_join(const Step *step, const Datum *sequence, int64_t axis, bool stacks);

#endif
