/* Operators that pick elements by index or by value. */
#include "onnx/shape/rules.h"

bool shape_gather(Call *call)
{
    const Type *x = call->in[0], *indices = call->in[1];
    int32_t axis = call_axis(call, call_int(call, "axis", 0), x->rank);
    if (call->failed || indices->rank == RANK_UNKNOWN)
        return false;
    Dim *dims = call_shape(call, 0, x->rank - 1 + indices->rank, NULL);
    for (int32_t i = 0; i < call->out[0].rank; i++)
        dims[i] = i < axis                   ? x->dims[i]
                  : i < axis + indices->rank ? indices->dims[i - axis]
                                             : x->dims[i + 1 - indices->rank];
    return true;
}

bool shape_gather_elements(Call *call)
{
    call_shape_like(call, 0, call->in[1]);
    return true;
}

bool shape_gather_nd(Call *call)
{
    const Type *x = call->in[0], *indices = call->in[1];
    int64_t batch = call_int(call, "batch_dims", 0);
    Dim depth = call_dim(call, 1, -1);
    if (batch < 0 || batch >= indices->rank || depth < 1 || depth > x->rank - batch)
        return false;
    int32_t outer = indices->rank - 1, used = (int32_t)(batch + depth);
    Dim *dims = call_shape(call, 0, outer + x->rank - used, NULL);
    for (int32_t i = 0; i < call->out[0].rank; i++)
        dims[i] = i < outer ? indices->dims[i] : x->dims[used + i - outer];
    return true;
}

bool shape_top_k(Call *call)
{
    const Type *x = call->in[0];
    int32_t axis = call_axis(call, call_int(call, "axis", -1), x->rank);
    Dim k = call_scalar(call, 1, dim_of(call_int(call, "k", -1)));
    call_shape_like(call, 0, x)[axis] = k;
    call_shape_like(call, 1, x)[axis] = k;
    return true;
}

bool shape_non_zero(Call *call)
{
    /* Runtimes differ on a scalar. */
    call_shape_of(call, 0, call->in[0]->rank > 0 ? call->in[0]->rank : DIM_UNKNOWN, DIM_UNKNOWN);
    return true;
}

/* Along an axis that the node names, or else along the flattened input, an unknown number of items is left. */
bool shape_compress(Call *call)
{
    if (call_attr(call, "axis").kind == VAL_NONE)
        return call_shape(call, 0, 1, NULL);
    call_shape_like(call, 0, call->in[0])[call_axis(call, call_int(call, "axis", 0), call->in[0]->rank)] = DIM_UNKNOWN;
    return true;
}

bool shape_unique(Call *call)
{
    for (uint32_t i = 1; i < 4; i++)
        call_shape(call, i, 1, NULL);
    return shape_compress(call);
}

bool shape_non_max_suppression(Call *call)
{
    call_shape_of(call, 0, DIM_UNKNOWN, 3);
    return true;
}
