/* Fourier transforms and their windows. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

static Dim one_side(OpContext *ctx, Dim length)
{
    return dim_add(ctx->dims, dim_floor_div(ctx->dims, length, 2), 1);
}

bool geometry_dft(OpContext *ctx, int32_t *axis, Dim *length)
{
    int32_t rank = ctx->in[0]->rank;
    if (ctx->version < 20)
        *axis = ctx_axis(ctx, ctx_int(ctx, "axis", 1), rank);
    else
        *axis = ctx_axis(ctx, ctx_scalar(ctx, 2, -2), rank);
    Dim size = ctx_dim(ctx, 0, *axis);
    if (ctx_flag(ctx, "inverse", 0) && ctx_flag(ctx, "onesided", 0))
        size = dim_mul(ctx->dims, dim_sub(ctx->dims, size, 1), 2);
    *length = ctx_scalar(ctx, 1, size);
    return ctx_require(ctx, *axis < rank - 1);
}

bool shape_dft(OpContext *ctx)
{
    int32_t axis;
    Dim length;
    if (!geometry_dft(ctx, &axis, &length))
        return false;
    bool inverse = ctx_flag(ctx, "inverse", 0), onesided = ctx_flag(ctx, "onesided", 0);
    Dim *dims = ctx_shape_like(ctx, 0, ctx->in[0]);
    dims[axis] = onesided && !inverse ? one_side(ctx, length) : length;
    dims[ctx->out[0].rank - 1] = onesided && inverse ? 1 : 2;
    return true;
}

bool shape_stft(OpContext *ctx)
{
    Dim length = ctx_unify(ctx, ctx_scalar(ctx, 3, DIM_UNKNOWN), ctx_dim(ctx, 2, 0));
    Dim hops = dim_div(ctx->dims, dim_sub(ctx->dims, ctx_dim(ctx, 0, 1), length), ctx_scalar(ctx, 1, DIM_UNKNOWN));
    ctx_shape_of(ctx, 0, ctx_dim(ctx, 0, 0), dim_add(ctx->dims, hops, 1),
                 ctx_flag(ctx, "onesided", 1) ? one_side(ctx, length) : length, 2);
    return true;
}

bool shape_taper(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_dtype(ctx, "output_datatype", DTYPE_F32);
    return ctx_shape_of(ctx, 0, ctx_scalar(ctx, 0, DIM_UNKNOWN));
}

bool shape_mel_weights(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_dtype(ctx, "output_datatype", DTYPE_F32);
    return ctx_shape_of(ctx, 0, one_side(ctx, ctx_scalar(ctx, 1, DIM_UNKNOWN)), ctx_scalar(ctx, 0, DIM_UNKNOWN));
}
