#include "dialects/onnx/eval/kernels.h"

#include <math.h>

#include "dialects/onnx/eval/elements.h"

#define MAX_STEPS 0x1p32

static bool claim(Site *site, const Type *type, size_t *count)
{
    size_t size = 0;
    bool fits = type->kind == TYPE_TENSOR && type->dtype && type->rank != RANK_UNKNOWN &&
                tensor_measure(type->dtype, (uint32_t)type->rank, type->dims, count, &size) && size <= site->room;
    site->room -= fits ? size : 0;
    return site_require(site, fits);
}

Tensor *eval_allocate(Site *site, uint32_t output)
{
    const Type *type = &site->out[output];
    size_t count;
    if (output < site->output_count && claim(site, type, &count))
        site->results[output] = tensor_new(site->graph->heap, type->dtype, (uint32_t)type->rank, type->dims);
    return site->results[output];
}

bool eval_share(Site *site, uint32_t output, Tensor *tensor)
{
    const Type *type = &site->out[output];
    size_t count;
    if (!claim(site, type, &count) || count != tensor->count || dtype_bits(type->dtype) != dtype_bits(tensor->dtype))
        return false;
    site->results[output] = tensor_reshaped(site->graph->heap, tensor, (uint32_t)type->rank, type->dims);
    site->results[output]->dtype = type->dtype;
    return true;
}

bool eval_afford(Site *site, double steps)
{
    return site_require(site, steps <= MAX_STEPS);
}

double *eval_zeros(Site *site, int64_t count)
{
    return arena_new(site->scratch, double, (size_t)count);
}

double *eval_reals(Site *site, uint32_t input)
{
    const Tensor *tensor = site->tensors[input];
    if (!tensor)
        return NULL;
    double *reals = eval_zeros(site, (int64_t)tensor->count);
    site_require(site, elements_load_reals(tensor, 0, 1, tensor->count, reals));
    return reals;
}

int64_t *eval_ints(Site *site, uint32_t input)
{
    const Tensor *tensor = site->tensors[input];
    if (!tensor)
        return NULL;
    int64_t *ints = arena_new(site->scratch, int64_t, tensor->count);
    if (site_require(site, dtype_is_exact(tensor->dtype)))
        elements_load_ints(tensor, 0, 1, tensor->count, ints);
    for (size_t i = 0; tensor->dtype == DTYPE_U64 && i < tensor->count; i++)
        site_require(site, ints[i] >= 0);
    return ints;
}

double *eval_reals_or(Site *site, uint32_t input, int64_t count, double otherwise)
{
    const Tensor *tensor = site->tensors[input];
    if (tensor && tensor->count == (size_t)count)
        return eval_reals(site, input);
    if (tensor && site_require(site, tensor->count == 1))
        otherwise = *eval_reals(site, input);
    double *reals = eval_zeros(site, count);
    for (int64_t i = 0; i < count; i++)
        reals[i] = otherwise;
    return reals;
}

double *eval_reals_exactly(Site *site, uint32_t input, int64_t count)
{
    site_require(site, !site->tensors[input] || site->tensors[input]->count == (size_t)count);
    return eval_reals_or(site, input, count, 0);
}

bool eval_store(Site *site, uint32_t output, const double *reals)
{
    Tensor *result = site->results[output];
    return site_require(site, !result || elements_store_reals(result, 0, result->count, reals));
}

bool eval_all_finite(const Site *site)
{
    for (uint32_t i = 0; i < site->input_count; i++) {
        const Tensor *x = site->tensors[i];
        for (size_t j = 0; x && dtype_is_float(x->dtype) && j < x->count; j++)
            if (!isfinite(tensor_float(x, j)))
                return false;
    }
    return true;
}

bool eval_same_dtypes(const Site *site, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (site->tensors[i] && site->tensors[i]->dtype != site->tensors[0]->dtype)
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
