/* Runs of elements as doubles or 64-bit integers: the one place that dispatches on dtypes. */
#ifndef DIALECTS_ONNX_EVAL_ELEMENTS_H
#define DIALECTS_ONNX_EVAL_ELEMENTS_H

#include "graph/tensor.h"

#include <assert.h>

/* Kernels work on so many elements at a time, which stay in the cache. */
enum { CHUNK = 256 };

/* False unless each element is a number that a double holds exactly. */
bool elements_load_reals(const Tensor *tensor, int64_t first, int64_t step, size_t count, double *reals);
/* Floats round, and integers truncate. False if an integer does not fit, or the dtype is not numeric. */
bool elements_store_as_given(Tensor *tensor, int64_t first, size_t count, const double *reals);
/* The same for results of arithmetic. Every NaN becomes NAN, as its sign depends on the processor and the C library. */
bool elements_store_reals(Tensor *tensor, int64_t first, size_t count, const double *reals);
/* For integer and bool dtypes. A u64 is its bits, and storing wraps. */
void elements_load_ints(const Tensor *tensor, int64_t first, int64_t step, size_t count, int64_t *ints);
void elements_store_ints(Tensor *tensor, int64_t first, size_t count, const int64_t *ints);

/* The bytes of one element; 0 if elements share bytes, and so cannot be moved. */
static inline size_t elements_width(const Tensor *tensor)
{
    if (dtype_bits(tensor->dtype) % 8)
        return 0;
    return dtype_bits(tensor->dtype) / 8;
}

/* Between tensors of one dtype that has a width. */
static inline void elements_copy(Tensor *to, int64_t at, const Tensor *from, int64_t first, int64_t count)
{
    size_t width = elements_width(to);
    assert(!count || (at >= 0 && (size_t)(at + count) <= to->count));
    assert(!count || (first >= 0 && (size_t)(first + count) <= from->count));
    if (count)
        memcpy((char *)to->data + (size_t)at * width, (const char *)from->data + (size_t)first * width,
               (size_t)count * width);
}

/* Repeats one element. */
void elements_fill(Tensor *tensor, int64_t first, int64_t count, const void *element);

#endif
