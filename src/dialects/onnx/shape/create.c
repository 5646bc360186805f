/* Operators that make a tensor out of sizes. */
#include <math.h>

#include "dialects/onnx/shape/rules.h"

bool shape_unknown(OpContext *ctx)
{
    (void)ctx;
    return true;
}

bool shape_scalar(OpContext *ctx)
{
    ctx_shape(ctx, 0, 0, NULL);
    return true;
}

/* Readers make constants of these nodes, except where the value is a function's parameter. */
bool shape_constant(OpContext *ctx)
{
    static const struct {
        const char *name;
        DType dtype;
    } forms[] = {{"value", DTYPE_UNKNOWN},       {"value_int", DTYPE_I64},    {"value_ints", DTYPE_I64},
                 {"value_float", DTYPE_F32},     {"value_floats", DTYPE_F32}, {"value_string", DTYPE_STRING},
                 {"value_strings", DTYPE_STRING}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Val value = ctx_attr(ctx, forms[i].name);
        if (value.kind == VAL_TENSOR) {
            ctx_set_input(ctx, 0, type_of_tensor(ctx->scratch, value.tensor), value.tensor);
            return shape_identity(ctx);
        }
        if (value.kind == VAL_NONE)
            continue;
        ctx->out[0].dtype = forms[i].dtype;
        ctx_shape(ctx, 0, value.kind == VAL_LIST, &(Dim){value.count});
        if (forms[i].dtype == DTYPE_I64 && value.kind == VAL_INT)
            ctx->out[0].contents = arena_copy(ctx->scratch, &(Dim){dim_of(value.integer)}, 1, sizeof(Dim));
        else if (forms[i].dtype == DTYPE_I64 && value.count <= MAX_CONTENTS)
            ctx->out[0].contents = ctx_attr_ints(ctx, forms[i].name).items;
        return true;
    }
    return false;
}

static bool shape_from(OpContext *ctx, Ints sizes)
{
    if (!sizes.given || sizes.count < 0 || sizes.count > MAX_RANK)
        return false;
    for (int32_t i = 0; i < sizes.count; i++)
        ctx_need(ctx, !dim_is_number(sizes.items[i]) || sizes.items[i] >= 0);
    ctx_shape(ctx, 0, sizes.count, sizes.items);
    return !ctx->failed;
}

bool shape_constant_of_shape(OpContext *ctx)
{
    Val value = ctx_attr(ctx, "value");
    if (value.kind == VAL_TENSOR)
        ctx->out[0].dtype = value.tensor->dtype;
    else
        ctx->out[0].dtype = value.kind == VAL_NONE ? DTYPE_F32 : DTYPE_UNKNOWN;
    return ctx_require_rank(ctx, 0, 1) && shape_from(ctx, ctx_input_ints(ctx, 0));
}

bool shape_random(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_dtype(ctx, "dtype", DTYPE_F32);
    return shape_from(ctx, ctx_attr_ints(ctx, "shape"));
}

bool shape_dequantize_packed(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_dtype(ctx, "output_dtype", DTYPE_F32);
    return shape_from(ctx, ctx_attr_ints(ctx, "shape"));
}

bool shape_multinomial(OpContext *ctx)
{
    ctx->out[0].dtype = ctx_dtype(ctx, "dtype", DTYPE_I32);
    ctx_shape_of(ctx, 0, ctx_dim(ctx, 0, 0), dim_of(ctx_int(ctx, "sample_size", 1)));
    return true;
}

bool shape_image(OpContext *ctx)
{
    bool is_grey = ctx_choice(ctx, "pixel_format", CHOICES("RGB", "BGR", "Grayscale")) == 2;
    ctx_shape_of(ctx, 0, DIM_UNKNOWN, DIM_UNKNOWN, is_grey ? 1 : 3);
    return true;
}

/* Unknown where the precision of the division decides. */
static Dim float_range_length(const OpContext *ctx)
{
    double bounds[3];
    for (int i = 0; i < 3; i++) {
        if (!ctx->tensors[i] || ctx->tensors[i]->count != 1 || ctx->tensors[i]->dtype != ctx->out[0].dtype)
            return DIM_UNKNOWN;
        bounds[i] = tensor_float(ctx->tensors[i], 0);
    }
    DType precision = ctx->out[0].dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
    double span = bounds[1] - bounds[0], length = ceil(span / bounds[2]);
    double rounded = dtype_round(precision, span) / bounds[2];
    if (!(fabs(length) < 0x1p53) || length != ceil(rounded) || length != ceil(dtype_round(precision, rounded)))
        return DIM_UNKNOWN;
    return (Dim)fmax(length, 0);
}

static Dim integer_range_length(OpContext *ctx)
{
    Dim start = ctx_scalar(ctx, 0, DIM_UNKNOWN), limit = ctx_scalar(ctx, 1, DIM_UNKNOWN);
    Dim step = ctx_scalar(ctx, 2, DIM_UNKNOWN);
    if (!dim_is_number(step) || step == INT64_MIN)
        return DIM_UNKNOWN;
    Dim span;
    if (step < 0) {
        span = dim_sub(ctx->dims, start, limit);
        step = -step;
    } else {
        span = dim_sub(ctx->dims, limit, start);
    }
    return dim_max(ctx->dims, dim_ceil_div(ctx->dims, span, step), 0);
}

bool shape_range(OpContext *ctx)
{
    ctx_shape_of(ctx, 0, dtype_is_float(ctx->out[0].dtype) ? float_range_length(ctx) : integer_range_length(ctx));
    return true;
}

static int32_t clamp_axis(int64_t axis, int32_t rank)
{
    return (int32_t)MIN(MAX(wrap_index(axis, rank), 0), rank);
}

bool shape_shape(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    if (type_rank(x) == RANK_UNKNOWN) {
        ctx_shape(ctx, 0, 1, NULL);
        return true;
    }
    int32_t start = clamp_axis(ctx_int(ctx, "start", 0), x->rank);
    int32_t end = clamp_axis(ctx_int(ctx, "end", x->rank), x->rank);
    ctx_shape_of(ctx, 0, MAX(end - start, 0));
    ctx->out[0].contents = end > start ? x->dims + start : NULL;
    return true;
}

bool shape_size(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    if (type_rank(x) != RANK_UNKNOWN)
        ctx->out[0].contents = arena_copy(ctx->scratch, &(Dim){ctx_product(ctx, x->dims, x->rank)}, 1, sizeof(Dim));
    return shape_scalar(ctx);
}

bool shape_one_hot(OpContext *ctx)
{
    const Type *indices = ctx->in[0];
    const Tensor *given = ctx->tensors[1];
    if (indices->rank == RANK_UNKNOWN)
        return false;
    Dim depth = ctx_scalar(ctx, 1, DIM_UNKNOWN);
    if (given && given->count == 1 && dtype_is_float(given->dtype) && fabs(tensor_float(given, 0)) < 0x1p53)
        depth = (Dim)tensor_float(given, 0);
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", -1), indices->rank + 1);
    Dim *dims = ctx_shape(ctx, 0, indices->rank + 1, NULL);
    for (int32_t i = 0; i <= indices->rank; i++)
        dims[i] = i == axis ? depth : indices->dims[i - (i > axis)];
    return true;
}
