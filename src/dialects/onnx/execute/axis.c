/* Taking tensors apart along an axis, and putting them together. */
#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/execute/internal.h"

int64_t axis_length(const Tensor *whole, int64_t axis)
{
    axis = wrap_index(axis, whole->rank);
    if (axis < 0 || axis >= whole->rank)
        return -1;
    return whole->dims[axis];
}

Tensor *axis_cut(Heap *heap, const Tensor *whole, int64_t axis, int64_t start, int64_t length)
{
    assert(start >= 0);
    if (length < 0 || length > axis_length(whole, axis) - start || whole->rank > MAX_RANK || !elements_width(whole))
        return NULL;
    int32_t at = (int32_t)wrap_index(axis, whole->rank);
    int64_t dims[MAX_RANK];
    memcpy(dims, whole->dims, whole->rank * sizeof *dims);
    dims[at] = length;
    Tensor *piece = tensor_new(heap, whole->dtype, whole->rank, dims);
    Lanes lanes = eval_lanes(whole, at, at + 1);
    int64_t run = length * lanes.inner;
    for (int64_t row = 0; run && row < lanes.outer; row++)
        elements_copy(piece, row * run, whole, (row * lanes.length + start) * lanes.inner, run);
    return piece;
}

Tensor *axis_pick(Heap *heap, const Tensor *whole, int64_t axis, int64_t index)
{
    Tensor *piece = axis_cut(heap, whole, axis, index, 1);
    if (!piece)
        return NULL;
    int64_t dims[MAX_RANK];
    uint32_t rank = 0;
    for (uint32_t i = 0; i < whole->rank; i++)
        if (i != wrap_index(axis, whole->rank))
            dims[rank++] = whole->dims[i];
    Tensor *picked = tensor_reshaped(heap, piece, rank, dims);
    tensor_release(heap, piece);
    return picked;
}

/* Gives the dimensions of a piece, with a new axis of size 1 if it is to be stacked. */
static void piece_dims(const Tensor *piece, int64_t axis, bool stacks, int64_t *dims)
{
    for (uint32_t i = 0; i < piece->rank; i++)
        dims[i + (stacks && i >= axis)] = piece->dims[i];
    if (stacks)
        dims[axis] = 1;
}

/* False unless the pieces fit each other. */
static bool joined_dims(const Datum *sequence, int64_t axis, bool stacks, int64_t *dims)
{
    const Tensor *first = sequence->items.items[0];
    piece_dims(first, axis, stacks, dims);
    dims[axis] = 0;
    vec_each (item, &sequence->items) {
        int64_t own[MAX_RANK] = {0};
        if ((*item)->rank != first->rank || (*item)->dtype != first->dtype)
            return false;
        piece_dims(*item, axis, stacks, own);
        for (uint32_t i = 0; i < first->rank + stacks; i++)
            if (i != axis && own[i] != dims[i])
                return false;
        if (own[axis] > INT64_MAX - dims[axis])
            return false;
        dims[axis] += own[axis];
    }
    return true;
}

Tensor *axis_join(const Step *step, const Datum *sequence, int64_t axis, bool stacks)
{
    if (!sequence->items.count)
        return NULL;
    const Tensor *first = sequence->items.items[0];
    uint32_t rank = first->rank + stacks;
    int64_t dims[MAX_RANK] = {0};
    size_t count, size;
    axis = wrap_index(axis, rank);
    if (axis < 0 || axis >= rank || rank > MAX_RANK || !elements_width(first) ||
        !joined_dims(sequence, axis, stacks, dims) || !tensor_measure(first->dtype, rank, dims, &count, &size) ||
        size > step->execution->max_bytes)
        return NULL;
    Tensor *whole = tensor_new(step->heap, first->dtype, rank, dims);
    int64_t rows = eval_lanes(whole, (int32_t)axis, (int32_t)rank).outer, at = 0;
    for (int64_t row = 0; count && row < rows; row++) {
        vec_each (item, &sequence->items) {
            int64_t run = (int64_t)(*item)->count / rows;
            elements_copy(whole, at, *item, row * run, run);
            at += run;
        }
    }
    return whole;
}
