/* Operators that keep or broadcast the shapes of their inputs. */
#include "onnx/shape/rules.h"

bool shape_same(Call *call)
{
    call_shape_like(call, 0, call->in[0]);
    return true;
}

bool shape_dropout(Call *call)
{
    call_shape_like(call, 1, call->in[0]);
    call->out[1].dtype = call->version < 10 ? call->in[0]->dtype : DTYPE_BOOL;
    return shape_same(call);
}

/* The dtype of the inputs from `first` on, which must agree. */
static DType common_dtype(Call *call, uint32_t first)
{
    DType dtype = DTYPE_UNKNOWN;
    for (uint32_t i = first; i < call->input_count; i++) {
        DType own = type_dtype(call->in[i]);
        call_require(call, !dtype || !own || own == dtype);
        dtype = dtype ? dtype : own;
    }
    return dtype;
}

bool shape_alike(Call *call)
{
    Dim *dims = call_shape_like(call, 0, call->in[0]);
    call->out[0].dtype = common_dtype(call, 0);
    for (int32_t i = 0; i < call->out[0].rank; i++)
        dims[i] = call_unify(call, dims[i], call_dim(call, 1, i));
    return call_require_rank(call, 1, call->out[0].rank);
}

bool shape_pow(Call *call)
{
    int32_t rank = 0;
    if (call->version < 7 && call->input_count == 2) /* the second input was stretched to fit the first */
        return shape_same(call);
    for (uint32_t i = 0; i < call->input_count; i++) {
        if (type_rank(call->in[i]) == RANK_UNKNOWN)
            return false;
        rank = MAX(rank, call->in[i]->rank);
    }
    Dim *dims = call_shape(call, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = 1;
    for (uint32_t i = 0; i < call->input_count; i++)
        call_broadcast(call, dims, rank, call->in[i]->dims, call->in[i]->rank);
    return call->input_count > 0;
}

bool shape_broadcast(Call *call)
{
    DType dtype = common_dtype(call, 0);
    if (!call->out[0].dtype)
        call->out[0].dtype = dtype;
    return shape_pow(call);
}

bool shape_where(Call *call)
{
    call->out[0].dtype = common_dtype(call, 1);
    return shape_pow(call);
}

bool shape_cast(Call *call)
{
    call->out[0].dtype = call_dtype(call, "to", DTYPE_UNKNOWN);
    return shape_same(call);
}

bool shape_cast_like(Call *call)
{
    call->out[0].dtype = type_dtype(call->in[1]);
    return shape_same(call);
}

bool shape_like_with_dtype(Call *call)
{
    call->out[0].dtype = call_dtype(call, "dtype", type_dtype(call->in[0]));
    return shape_same(call);
}

bool shape_quantize(Call *call)
{
    call->out[0].dtype = call_has(call, 2) ? type_dtype(call->in[2]) : call_dtype(call, "output_dtype", DTYPE_U8);
    return shape_same(call);
}

bool shape_dequantize(Call *call)
{
    call->out[0].dtype = call_dtype(call, "output_dtype", call->version < 19 ? DTYPE_F32 : type_dtype(call->in[1]));
    return shape_same(call);
}

bool shape_dynamic_quantize(Call *call)
{
    call_shape(call, 1, 0, NULL);
    call_shape(call, 2, 0, NULL);
    return shape_same(call);
}

bool shape_string_split(Call *call)
{
    const Type *x = call->in[0];
    if (x->rank == RANK_UNKNOWN)
        return false;
    call_shape_like(call, 1, x);
    Dim *dims = call_shape(call, 0, x->rank + 1, NULL);
    for (int32_t i = 0; i < x->rank; i++)
        dims[i] = x->dims[i];
    return true;
}
