/* Operators that sum up axes: reductions, the statistics of normalisations, and losses. */
#include "onnx/shape/geometry.h"
#include "onnx/shape/rules.h"

static uint32_t axes_from(int32_t first, int32_t rank)
{
    return (1U << rank) - (1U << first);
}

uint32_t geometry_reduced_axes(Call *call)
{
    Ints axes = call_ints(call, "axes", 1);
    if (axes.count)
        return call_axes(call, axes, call->in[0]->rank);
    return call_int(call, "noop_with_empty_axes", 0) ? 0 : axes_from(0, call->in[0]->rank);
}

static bool reduce(Call *call, uint32_t output, uint32_t mask, bool keep)
{
    const Type *x = call->in[0];
    Dim dims[MOST_RANK];
    int32_t rank = 0;
    for (int32_t i = 0; i < x->rank; i++)
        if (keep || !(mask >> i & 1))
            dims[rank++] = mask >> i & 1 ? 1 : x->dims[i];
    return call_shape(call, output, rank, dims);
}

bool shape_reduce(Call *call)
{
    const Type *x = call->in[0];
    bool keep = call_int(call, "keepdims", 1);
    Ints axes = call_ints(call, "axes", 1);
    if (x->rank == RANK_UNKNOWN)
        return !keep && !axes.count && !call_int(call, "noop_with_empty_axes", 0) && shape_scalar(call);
    if (ints_are_numbers(axes))
        return reduce(call, 0, geometry_reduced_axes(call), keep);
    /* Axes that are not known may repeat, so only a single one tells the rank. */
    return (keep || (axes.count == 1 && x->rank > 0)) && call_shape(call, 0, x->rank - !keep, NULL);
}

bool shape_arg(Call *call)
{
    int32_t axis = call_axis(call, call_int(call, "axis", 0), call->in[0]->rank);
    return reduce(call, 0, 1U << axis, call_int(call, "keepdims", 1));
}

bool shape_global_pool(Call *call)
{
    return call->in[0]->rank >= 2 && reduce(call, 0, axes_from(2, call->in[0]->rank), true);
}

bool shape_layer_norm(Call *call)
{
    int32_t rank = call->in[0]->rank;
    call->out[1].dtype = call->out[2].dtype = call_dtype(call, "stash_type", DTYPE_F32);
    int32_t axis = call_axis(call, call_int(call, "axis", -1), rank);
    for (uint32_t i = 1; i < MIN(call->output_count, 3) && !call->failed; i++)
        reduce(call, i, axes_from(axis, rank), true);
    return shape_same(call);
}

bool shape_batch_norm(Call *call)
{
    for (uint32_t i = 1; i < call->output_count; i++)
        call_shape_like(call, i, call->in[3]);
    return shape_same(call);
}

bool shape_loss(Call *call)
{
    const Type *scores = call->in[0];
    bool each = call_choice(call, "reduction", CHOICES("mean", "sum", "none")) == 2;
    Dim *dims = call_shape_like(call, 0, call->in[1]);
    call_shape_like(call, 1, scores);
    if (scores->rank != RANK_UNKNOWN && call_require(call, scores->rank >= 2))
        call_require_rank(call, 1, scores->rank - 1);
    for (int32_t i = 0; i < call->out[0].rank; i++)
        dims[i] = call_unify(call, dims[i], call_dim(call, 0, i + (i > 0)));
    return each || shape_scalar(call);
}
