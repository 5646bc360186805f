/* The fused operators of ONNX Runtime, in the domain com.microsoft. They have no schema, so nothing folds them or
 * infers their types: they are computed only to verify the rules that build them. */
#ifndef DIALECTS_ONNX_EVAL_CONTRIB_H
#define DIALECTS_ONNX_EVAL_CONTRIB_H

#include "dialects/onnx/eval/operators.h"

/* NULL for any other operator. These have no shape rule: each kernel checks the shapes and makes its result. */
const Operator *contrib_find(const Op *op);
/* In place of `operator_shape`. False unless the node has one output, and inputs of one float dtype besides masks. */
bool contrib_prepare(const Operator *fused, OpContext *ctx);

/* contrib_attention.c */
Kernel eval_packed_attention, eval_multi_head_attention;

#endif
