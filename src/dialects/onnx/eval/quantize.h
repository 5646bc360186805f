/* What the integer and quantised forms of MatMul and Conv add to the plain ones. */
#ifndef DIALECTS_ONNX_EVAL_QUANTIZE_H
#define DIALECTS_ONNX_EVAL_QUANTIZE_H

#include "dialects/onnx/eval/kernels.h"

/* The first or second factor of a product, less its zero point. That may vary along `axis`, unless this is -1. */
double *quantize_factor(OpContext *ctx, uint32_t which, int32_t axis);
/* Stores the sums, quantised anew if the operator asks for it. The second factor's scale may vary along `lanes`. */
bool quantize_store_product(OpContext *ctx, double *sums, Lanes lanes);

#endif
