/* Operators that make a tensor out of sizes. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"

/* The shape rule has found the elements already. */
bool eval_known(OpContext *ctx)
{
    Tensor *result = eval_allocate(ctx, 0);
    if (result && result->count)
        elements_store_ints(result, 0, result->count, ctx->out[0].contents);
    return result;
}

bool eval_constant_of_shape(OpContext *ctx)
{
    Val value = ctx_attr(ctx, "value");
    Tensor *result = ctx->results[0];
    if (value.kind == VAL_NONE)
        return true;
    if (value.tensor->count != 1 || !elements_width(result))
        return false;
    elements_fill(result, 0, (int64_t)result->count, value.tensor->data);
    return true;
}

/* ONNX Runtime adds up the steps where the specification multiplies; it gives up where those drift apart. */
static bool float_range(OpContext *ctx, Tensor *result)
{
    double start = *eval_reals(ctx, 0), step = *eval_reals(ctx, 2), sum = start;
    double tolerance = 1e-5 * fmax(fabs(start), fabs(*eval_reals(ctx, 1)));
    for (size_t i = 0; i < result->count; i++) {
        double exact = start + (double)i * step;
        if (fabs(sum - exact) > tolerance)
            return false;
        tensor_set_float(result, i, exact);
        sum = dtype_round(result->dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32, sum + step);
    }
    return true;
}

bool eval_range(OpContext *ctx)
{
    Tensor *result = ctx->results[0];
    if (dtype_is_float(result->dtype))
        return float_range(ctx, result);
    uint64_t start = (uint64_t)*eval_ints(ctx, 0), step = (uint64_t)*eval_ints(ctx, 2);
    for (size_t i = 0; i < result->count; i++)
        tensor_set_int(result, i, (int64_t)(start + i * step));
    return eval_same_dtypes(ctx, 3);
}

bool eval_eye_like(OpContext *ctx)
{
    Tensor *result = ctx->results[0];
    int64_t k = ctx_int(ctx, "k", 0);
    if (result->rank != 2)
        return false;
    for (int64_t row = 0; row < result->dims[0]; row++)
        if (k >= -row && k < result->dims[1] - row)
            ctx_require(ctx, elements_store_reals(result, row * result->dims[1] + row + k, 1, &(double){1}));
    return dtype_is_numeric(result->dtype);
}

bool eval_one_hot(OpContext *ctx)
{
    const Tensor *values = ctx->tensors[2];
    Tensor *result = ctx->results[0];
    if (values->count != 2 || !elements_width(result))
        return false;
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", -1), (int32_t)result->rank);
    Lanes lanes = eval_lanes(result, axis, axis + 1);
    const double *indices = eval_reals(ctx, 0), depth = (double)lanes.length;
    elements_fill(result, 0, (int64_t)result->count, values->data);
    for (int64_t lane = 0; lane < lanes.outer * lanes.inner; lane++) {
        double index = trunc(indices[lane]);
        if (isnan(index) || (indices[lane] < 0 && (index != indices[lane] || ctx->version < 11)))
            return false;
        if (index >= -depth && index < depth)
            elements_copy(result, lane_start(lanes, lane) + wrap_index((int64_t)index, (int64_t)depth) * lanes.inner,
                          values, 1, 1);
    }
    return true;
}
