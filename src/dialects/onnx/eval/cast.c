/* Changes of dtype. */
#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/narrow.h"

/* An integer goes to f32 directly, because by way of a double it would be rounded twice. */
static double round_integer(int64_t number, DType from, DType to)
{
    if (from == DTYPE_U64 && to == DTYPE_F64)
        return (double)(uint64_t)number;
    if (from == DTYPE_U64)
        return (float)(uint64_t)number;
    if (to == DTYPE_F64)
        return (double)number;
    return (float)number;
}
static bool cast_ints(const Tensor *x, Tensor *y, int64_t first, size_t count)
{
    int64_t ints[CHUNK];
    double reals[CHUNK];
    assert(count <= CHUNK);
    elements_load_ints(x, first, 1, count, ints);
    if (dtype_is_exact(y->dtype)) {
        elements_store_ints(y, first, count, ints);
        return true;
    }
    for (size_t i = 0; i < count; i++)
        reals[i] = round_integer(ints[i], x->dtype, y->dtype);
    return elements_store_as_given(y, first, count, reals);
}

static bool cast_reals(const Tensor *x, Tensor *y, int64_t first, size_t count, bool saturate)
{
    double reals[CHUNK];
    if (!elements_load_reals(x, first, 1, count, reals))
        return false;
    if (dtype_is_numeric(y->dtype))
        return elements_store_as_given(y, first, count, reals);
    for (size_t i = 0; i < count; i++)
        if (!narrow_store(y, (size_t)first + i, reals[i], saturate))
            return false;
    return true;
}

bool eval_cast(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Tensor *y = ctx->results[0];
    if (x->dtype == y->dtype)
        return memcpy(y->data, x->data, x->size);
    bool saturate = ctx_flag(ctx, "saturate", 1), from_ints = dtype_is_exact(x->dtype) && dtype_is_numeric(y->dtype);
    if (!dtype_is_numeric(y->dtype) && !narrow_is_known(y->dtype))
        return false;
    for (int64_t done = 0; done < (int64_t)x->count; done += CHUNK) {
        size_t count = MIN(x->count - (size_t)done, CHUNK);
        if (!(from_ints ? cast_ints(x, y, done, count) : cast_reals(x, y, done, count, saturate)))
            return false;
    }
    return true;
}

bool eval_bit_cast(OpContext *ctx)
{
    DType from = ctx->tensors[0]->dtype, to = ctx->out[0].dtype;
    return from != DTYPE_STRING && to != DTYPE_STRING && to != DTYPE_BOOL && eval_share(ctx, 0, ctx->tensors[0]);
}
