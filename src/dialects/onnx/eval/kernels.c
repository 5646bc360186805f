#include "dialects/onnx/eval/kernels.h"

#include <math.h>

#include "dialects/onnx/eval/elements.h"

#define MAX_STEPS 0x1p32

static bool claim(OpContext *ctx, const Type *type, size_t *count)
{
    size_t size = 0;
    bool fits = type->kind == TYPE_TENSOR && type->dtype && type->rank != RANK_UNKNOWN &&
                tensor_measure(type->dtype, (uint32_t)type->rank, type->dims, count, &size) && size <= ctx->room;
    if (fits)
        ctx->room -= size;
    return ctx_require(ctx, fits);
}

Tensor *eval_allocate(OpContext *ctx, uint32_t output)
{
    const Type *type = &ctx->out[output];
    size_t count;
    if (output < ctx->output_count && claim(ctx, type, &count))
        ctx->results[output] = tensor_new(ctx->graph->heap, type->dtype, (uint32_t)type->rank, type->dims);
    return ctx->results[output];
}

bool eval_share(OpContext *ctx, uint32_t output, Tensor *tensor)
{
    const Type *type = &ctx->out[output];
    size_t count;
    if (!claim(ctx, type, &count) || count != tensor->count || dtype_bits(type->dtype) != dtype_bits(tensor->dtype))
        return false;
    ctx->results[output] = tensor_reshaped(ctx->graph->heap, tensor, (uint32_t)type->rank, type->dims);
    ctx->results[output]->dtype = type->dtype;
    return true;
}

bool eval_afford(OpContext *ctx, double steps)
{
    if (ctx->steps_left) {
        *ctx->steps_left -= steps;
        ctx_require(ctx, *ctx->steps_left >= 0);
    }
    if (!ctx_require(ctx, steps <= MAX_STEPS))
        return false;
    ctx->graph->multiplications += steps;
    return true;
}

double *eval_zeros(OpContext *ctx, int64_t count)
{
    assert(count >= 0);
    return arena_new(ctx->scratch, double, (size_t)count);
}

double *eval_reals(OpContext *ctx, uint32_t input)
{
    const Tensor *tensor = ctx->tensors[input];
    if (!tensor)
        return NULL;
    double *reals = eval_zeros(ctx, (int64_t)tensor->count);
    ctx_require(ctx, elements_load_reals(tensor, 0, 1, tensor->count, reals));
    return reals;
}

int64_t *eval_ints(OpContext *ctx, uint32_t input)
{
    const Tensor *tensor = ctx->tensors[input];
    if (!tensor)
        return NULL;
    int64_t *ints = arena_new(ctx->scratch, int64_t, tensor->count);
    if (ctx_require(ctx, dtype_is_exact(tensor->dtype)))
        elements_load_ints(tensor, 0, 1, tensor->count, ints);
    for (size_t i = 0; tensor->dtype == DTYPE_U64 && i < tensor->count; i++)
        ctx_require(ctx, ints[i] >= 0);
    return ints;
}

double *eval_reals_or(OpContext *ctx, uint32_t input, int64_t count, double otherwise)
{
    const Tensor *tensor = ctx->tensors[input];
    if (tensor && tensor->count == (size_t)count)
        return eval_reals(ctx, input);
    if (tensor && ctx_require(ctx, tensor->count == 1))
        otherwise = *eval_reals(ctx, input);
    double *reals = eval_zeros(ctx, count);
    for (int64_t i = 0; i < count; i++)
        reals[i] = otherwise;
    return reals;
}

double *eval_reals_exactly(OpContext *ctx, uint32_t input, int64_t count)
{
    ctx_require(ctx, !ctx->tensors[input] || ctx->tensors[input]->count == (size_t)count);
    return eval_reals_or(ctx, input, count, 0);
}

bool eval_store(OpContext *ctx, uint32_t output, const double *reals)
{
    Tensor *result = ctx->results[output];
    return ctx_require(ctx, !result || elements_store_reals(result, 0, result->count, reals));
}

bool eval_all_finite(const OpContext *ctx)
{
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        const Tensor *x = ctx->tensors[i];
        for (size_t j = 0; x && dtype_is_float(x->dtype) && j < x->count; j++)
            if (!isfinite(tensor_float(x, j)))
                return false;
    }
    return true;
}

bool eval_same_dtypes(const OpContext *ctx, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (ctx->tensors[i] && ctx->tensors[i]->dtype != ctx->tensors[0]->dtype)
            return false;
    return true;
}

Lanes eval_lanes(const Tensor *tensor, int32_t first, int32_t end)
{
    Lanes lanes = {1, 1, 1};
    assert(first <= end);
    for (int32_t i = 0; i < (int32_t)tensor->rank; i++) {
        if (i < first)
            lanes.outer *= tensor->dims[i];
        else if (i < end)
            lanes.length *= tensor->dims[i];
        else
            lanes.inner *= tensor->dims[i];
    }
    return lanes;
}
