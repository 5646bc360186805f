#include "dialects/onnx/eval/elements.h"

#include <math.h>

#include "dialects/onnx/eval/narrow.h"

#define LOAD_EACH(Type, into, convert)                                                                   \
    for (size_t i = 0; i < count; i++) {                                                                 \
        Type element;                                                                                    \
        memcpy(&element, bytes + (first + (int64_t)i * step) * (int64_t)sizeof element, sizeof element); \
        (into)[i] = convert(element);                                                                    \
    }

#define STORE_EACH(Type, from, convert)                                                 \
    for (size_t i = 0; i < count; i++) {                                                \
        Type element = (Type)convert((from)[i]);                                        \
        memcpy(bytes + ((size_t)first + i) * sizeof element, &element, sizeof element); \
    }

void elements_load_ints(const Tensor *tensor, int64_t first, int64_t step, size_t count, int64_t *ints)
{
    const char *bytes = tensor->data;
    switch (tensor->dtype) {
    case DTYPE_BOOL: LOAD_EACH(uint8_t, ints, !!) break;
    case DTYPE_I8: LOAD_EACH(int8_t, ints, (int64_t)) break;
    case DTYPE_U8: LOAD_EACH(uint8_t, ints, +) break;
    case DTYPE_I16: LOAD_EACH(int16_t, ints, +) break;
    case DTYPE_U16: LOAD_EACH(uint16_t, ints, +) break;
    case DTYPE_I32: LOAD_EACH(int32_t, ints, +) break;
    case DTYPE_U32: LOAD_EACH(uint32_t, ints, +) break;
    default: LOAD_EACH(int64_t, ints, +) break;
    }
}

void elements_store_ints(Tensor *tensor, int64_t first, size_t count, const int64_t *ints)
{
    char *bytes = tensor->data;
    switch (tensor->dtype == DTYPE_BOOL ? 1 : dtype_bits(tensor->dtype)) {
    case 1: STORE_EACH(uint8_t, ints, !!) break;
    case 8: STORE_EACH(uint8_t, ints, +) break;
    case 16: STORE_EACH(uint16_t, ints, +) break;
    case 32: STORE_EACH(uint32_t, ints, +) break;
    default: STORE_EACH(int64_t, ints, +) break;
    }
}

static bool load_others(const Tensor *tensor, int64_t first, int64_t step, size_t count, double *reals)
{
    if (!dtype_is_numeric(tensor->dtype) && !narrow_is_known(tensor->dtype))
        return false;
    bool is_narrow = narrow_is_known(tensor->dtype), exact = true;
    for (size_t i = 0; i < count; i++) {
        size_t index = (size_t)(first + (int64_t)i * step);
        reals[i] = is_narrow ? narrow_load(tensor, index) : tensor_float(tensor, index);
        exact &= is_narrow || fabs(reals[i]) < 0x1p53;
    }
    return exact;
}

bool elements_load_reals(const Tensor *tensor, int64_t first, int64_t step, size_t count, double *reals)
{
    const char *bytes = tensor->data;
    switch (tensor->dtype) {
    case DTYPE_F16: LOAD_EACH(uint16_t, reals, dtype_widen_f16) return true;
    case DTYPE_BF16: LOAD_EACH(uint16_t, reals, dtype_widen_bf16) return true;
    case DTYPE_F32: LOAD_EACH(float, reals, +) return true;
    case DTYPE_F64: LOAD_EACH(double, reals, +) return true;
    default: return load_others(tensor, first, step, count, reals);
    }
}

static bool store_truncated(Tensor *tensor, int64_t first, size_t count, const double *reals)
{
    for (size_t i = 0; i < count; i++) {
        if (!(reals[i] >= -0x1p63 && reals[i] < 0x1p63) || !dtype_holds(tensor->dtype, (int64_t)reals[i]))
            return false;
        tensor_set_int(tensor, (size_t)first + i, (int64_t)reals[i]);
    }
    return true;
}

bool elements_store_as_given(Tensor *tensor, int64_t first, size_t count, const double *reals)
{
    char *bytes = tensor->data;
    switch (tensor->dtype) {
    case DTYPE_BOOL: STORE_EACH(uint8_t, reals, 0 !=) return true;
    case DTYPE_F16: STORE_EACH(uint16_t, reals, dtype_narrow_f16) return true;
    case DTYPE_BF16: STORE_EACH(uint16_t, reals, dtype_narrow_bf16) return true;
    case DTYPE_F32: STORE_EACH(float, reals, +) return true;
    case DTYPE_F64: STORE_EACH(double, reals, +) return true;
    default: return dtype_is_integer(tensor->dtype) && store_truncated(tensor, first, count, reals);
    }
}

bool elements_store_reals(Tensor *tensor, int64_t first, size_t count, const double *reals)
{
    if (!elements_store_as_given(tensor, first, count, reals))
        return false;
    if (dtype_is_float(tensor->dtype))
        for (size_t i = 0; i < count; i++)
            if (isnan(reals[i]))
                tensor_set_float(tensor, (size_t)first + i, NAN);
    return true;
}

void elements_fill(Tensor *tensor, int64_t first, int64_t count, const void *element)
{
    size_t width = elements_width(tensor), size = (size_t)count * width;
    char *start = (char *)tensor->data + (size_t)first * width;
    if (size)
        memcpy(start, element, width);
    for (size_t done = width; done < size; done *= 2)
        memcpy(start + done, start, MIN(done, size - done));
}
