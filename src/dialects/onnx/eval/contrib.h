/* The table of ONNX Runtime's own operators, in com.microsoft and com.microsoft.nchwc. All are pure. They have no
 * schema, since they gain inputs and attributes without a new version. Nothing folds them: the kernels are there to
 * verify the rules that build them. */
#ifndef DIALECTS_ONNX_EVAL_CONTRIB_H
#define DIALECTS_ONNX_EVAL_CONTRIB_H

#include "dialects/onnx/eval/operators.h"

/* NULL for any other operator, and for one that the model defines itself. */
const Operator *contrib_find(const Graph *graph, OpId id);
/* Stands in for a schema, after `operator_shape`: whether the runtime has the attributes, and the result and all inputs
 * but integers have one float dtype.
 */
bool contrib_accepts(const OpContext *ctx);

/* contrib.c */
Kernel eval_gelu, eval_fused_conv, eval_fused_gemm, eval_fused_matmul, eval_integer_matmul, eval_dynamic_matmul,
    eval_skip_norm;
/* contrib_attention.c */
Kernel eval_projecting_attention, eval_multi_head_attention, eval_group_query_attention, eval_runtime_rotary;

#endif
