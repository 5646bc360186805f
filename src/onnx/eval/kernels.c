#include "onnx/eval/kernels.h"

#include "onnx/eval/elements.h"

#define MOST_STEPS 0x1p32

static bool claim(Call *call, const Type *type, size_t *count)
{
    size_t size = 0;
    bool fits = type->kind == TYPE_TENSOR && type->dtype && type->rank != RANK_UNKNOWN &&
                tensor_measure(type->dtype, (uint32_t)type->rank, type->dims, count, &size) && size <= call->room;
    call->room -= fits ? size : 0;
    return call_require(call, fits);
}

Tensor *eval_allocate(Call *call, uint32_t output)
{
    const Type *type = &call->out[output];
    size_t count;
    if (output < call->output_count && claim(call, type, &count))
        call->results[output] = tensor_new(call->graph->heap, type->dtype, (uint32_t)type->rank, type->dims);
    return call->results[output];
}

bool eval_share(Call *call, uint32_t output, Tensor *tensor)
{
    const Type *type = &call->out[output];
    size_t count;
    if (!claim(call, type, &count) || count != tensor->count || dtype_bits(type->dtype) != dtype_bits(tensor->dtype))
        return false;
    call->results[output] = tensor_reshaped(call->graph->heap, tensor, (uint32_t)type->rank, type->dims);
    call->results[output]->dtype = type->dtype;
    return true;
}

bool eval_afford(Call *call, double steps)
{
    return call_require(call, steps <= MOST_STEPS);
}

double *eval_zeros(Call *call, int64_t count)
{
    return arena_new(call->scratch, double, (size_t)count);
}

double *eval_reals(Call *call, uint32_t input)
{
    const Tensor *tensor = call->tensors[input];
    if (!tensor)
        return NULL;
    double *reals = eval_zeros(call, (int64_t)tensor->count);
    call_require(call, elements_load_reals(tensor, 0, 1, tensor->count, reals));
    return reals;
}

int64_t *eval_ints(Call *call, uint32_t input)
{
    const Tensor *tensor = call->tensors[input];
    if (!tensor)
        return NULL;
    int64_t *ints = arena_new(call->scratch, int64_t, tensor->count);
    if (call_require(call, dtype_is_exact(tensor->dtype)))
        elements_load_ints(tensor, 0, 1, tensor->count, ints);
    for (size_t i = 0; tensor->dtype == DTYPE_U64 && i < tensor->count; i++)
        call_require(call, ints[i] >= 0);
    return ints;
}

double *eval_reals_or(Call *call, uint32_t input, int64_t count, double otherwise)
{
    const Tensor *tensor = call->tensors[input];
    if (tensor && tensor->count == (size_t)count)
        return eval_reals(call, input);
    if (tensor && call_require(call, tensor->count == 1))
        otherwise = *eval_reals(call, input);
    double *reals = eval_zeros(call, count);
    for (int64_t i = 0; i < count; i++)
        reals[i] = otherwise;
    return reals;
}

double *eval_reals_exactly(Call *call, uint32_t input, int64_t count)
{
    call_require(call, !call->tensors[input] || call->tensors[input]->count == (size_t)count);
    return eval_reals_or(call, input, count, 0);
}

bool eval_store(Call *call, uint32_t output, const double *reals)
{
    Tensor *result = call->results[output];
    return call_require(call, !result || elements_store_reals(result, 0, result->count, reals));
}

bool eval_same_dtypes(const Call *call, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (call->tensors[i] && call->tensors[i]->dtype != call->tensors[0]->dtype)
            return false;
    return true;
}

Lanes eval_lanes(const Tensor *tensor, int32_t first, int32_t end)
{
    Lanes lanes = {1, 1, 1};
    for (int32_t i = 0; i < (int32_t)tensor->rank; i++)
        *(i < first ? &lanes.outer : i < end ? &lanes.length : &lanes.inner) *= tensor->dims[i];
    return lanes;
}
