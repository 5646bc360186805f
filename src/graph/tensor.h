/* Immutable dense arrays: the contents of constants. */
#ifndef GRAPH_TENSOR_H
#define GRAPH_TENSOR_H

#include "base/heap.h"
#include "graph/dtype.h"

typedef struct Tensor {
    DType dtype;
    uint32_t rank;
    const int64_t *dims;
    size_t count, size; /* elements, and bytes at `data` */
    /* Row-major and little-endian, or one Str for each string. It may lie unaligned in a mapped file, so read it
     * with memcpy or the functions below. Only whoever called `tensor_new` writes to it. */
    void *data;
    uint32_t refs;      /* 0: not counted, because an arena or a file owns it */
    uint64_t hash;      /* 0 until `tensor_hash` is asked */
    const void *source; /* how the file stored it: for the dialect's writer */
} Tensor;

/* False if a dimension is negative or the size overflows. */
bool tensor_measure(DType dtype, uint32_t rank, const int64_t *dims, size_t *count, size_t *size);
/* Zeroed and aligned, with one reference. The dimensions must pass `tensor_measure`. */
Tensor *tensor_new(Heap *heap, DType dtype, uint32_t rank, const int64_t *dims);
/* A scalar of i64. */
Tensor *tensor_of_integer(Heap *heap, int64_t number);
/* The same elements in another shape of the same size, without a copy. */
Tensor *tensor_reshaped(Heap *heap, Tensor *tensor, uint32_t rank, const int64_t *dims);
Tensor *tensor_retain(Tensor *tensor);
void tensor_release(Heap *heap, Tensor *tensor); /* NULL is fine */

/* For numeric dtypes. Integers are exact (u64 as its bits) and wrap when stored; floats round. `tensor_int` and
 * `tensor_set_int` are for integer and bool dtypes; `tensor_set_float` is for float dtypes. */
int64_t tensor_int(const Tensor *tensor, size_t index);
double tensor_float(const Tensor *tensor, size_t index);
void tensor_set_int(Tensor *tensor, size_t index, int64_t number);
void tensor_set_float(Tensor *tensor, size_t index, double number);
Str tensor_string(const Tensor *tensor, size_t index);

/* For a float dtype: no element is infinite or NaN. */
bool tensor_is_finite(const Tensor *tensor);

/* The same dtype, shape and bits. */
bool tensor_equal(const Tensor *a, const Tensor *b);
uint64_t tensor_hash(Tensor *tensor);

#endif
