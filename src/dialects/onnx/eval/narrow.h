/* Numbers of 8 bits and fewer, which only casts and quantisation compute with. */
#ifndef DIALECTS_ONNX_EVAL_NARROW_H
#define DIALECTS_ONNX_EVAL_NARROW_H

#include "graph/tensor.h"

bool narrow_is_known(DType dtype);
/* The range of a narrow integer; false for any other dtype. */
bool narrow_integer_range(DType dtype, double *min, double *max);
double narrow_load(const Tensor *tensor, size_t index);
/* Into a zeroed element. Floats round to nearest, and with `saturate` go no further than the largest. False where the
 * result is not defined. */
bool narrow_store(Tensor *tensor, size_t index, double number, bool saturate);

#endif
