/* Fourier transforms and their windows. */
#include "onnx/shape/geometry.h"
#include "onnx/shape/rules.h"

static Dim one_side(Call *call, Dim length)
{
    return dim_add(call->dims, dim_floor_div(call->dims, length, 2), 1);
}

bool geometry_dft(Call *call, int32_t *axis, Dim *length)
{
    int32_t rank = call->in[0]->rank;
    *axis = call_axis(call, call->version < 20 ? call_int(call, "axis", 1) : call_scalar(call, 2, -2), rank);
    Dim size = call_dim(call, 0, *axis);
    if (call_int(call, "inverse", 0) && call_int(call, "onesided", 0))
        size = dim_mul(call->dims, dim_sub(call->dims, size, 1), 2);
    *length = call_scalar(call, 1, size);
    return call_require(call, *axis < rank - 1);
}

bool shape_dft(Call *call)
{
    int32_t axis;
    Dim length;
    if (!geometry_dft(call, &axis, &length))
        return false;
    bool inverse = call_int(call, "inverse", 0), onesided = call_int(call, "onesided", 0);
    Dim *dims = call_shape_like(call, 0, call->in[0]);
    dims[axis] = onesided && !inverse ? one_side(call, length) : length;
    dims[call->out[0].rank - 1] = onesided && inverse ? 1 : 2;
    return true;
}

bool shape_stft(Call *call)
{
    Dim length = call_unify(call, call_scalar(call, 3, DIM_UNKNOWN), call_dim(call, 2, 0));
    Dim hops =
        dim_div(call->dims, dim_sub(call->dims, call_dim(call, 0, 1), length), call_scalar(call, 1, DIM_UNKNOWN));
    call_shape_of(call, 0, call_dim(call, 0, 0), dim_add(call->dims, hops, 1),
                  call_int(call, "onesided", 1) ? one_side(call, length) : length, 2);
    return true;
}

bool shape_taper(Call *call)
{
    call->out[0].dtype = call_dtype(call, "output_datatype", DTYPE_F32);
    return call_shape_of(call, 0, call_scalar(call, 0, DIM_UNKNOWN));
}

bool shape_mel_weights(Call *call)
{
    call->out[0].dtype = call_dtype(call, "output_datatype", DTYPE_F32);
    return call_shape_of(call, 0, one_side(call, call_scalar(call, 1, DIM_UNKNOWN)), call_scalar(call, 0, DIM_UNKNOWN));
}
