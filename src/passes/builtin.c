#include "passes/builtin.h"

#include "analysis/refine.h"
#include "graph/ports.h"
#include "passes/autodiff/gradient.h"
#include "passes/rules.h"

static uint64_t freeze_weights(const PassContext *context)
{
    return ports_freeze(context->graph, true);
}

static uint64_t assume_scalars(const PassContext *context)
{
    return refine_assume_scalars(context->graph);
}

const Native builtin_rules[] = {
    {"fold", .propose = native_fold, .traits = NATIVE_EVALUATES | NATIVE_ON_TERMS, .may_propose = native_may_fold},
    {"cse", .propose = native_cse, .traits = NATIVE_MERGES, .may_propose = native_may_merge},
    {"inline_functions", .propose = native_inline, .traits = NATIVE_ON_CALLS},
    {"dce", .run = native_dce, .traits = NATIVE_ON_IR},
    {"simplify_blocks", .run = native_simplify_blocks, .traits = NATIVE_ON_IR},
    {"nested_graphs", .run = native_nested_graphs},
    {"gather_groups", .run = native_gather_groups},
    {"order_nodes", .run = native_order_nodes},
    {"raise_opset", .run = native_raise, .traits = NATIVE_RAISES},
    {"try_raising_opset", .run = native_try_raising, .traits = NATIVE_RAISES},
    {"request_gradients", .run = gradient_request, .traits = NATIVE_CHANGES_RESULTS},
    {"differentiate", .run = gradient_differentiate, .traits = NATIVE_CHANGES_RESULTS},
    {"recompute_forward", .run = gradient_recompute},
    {"freeze_weights", .run = freeze_weights},
    {"assume_scalars", .run = assume_scalars},
    {0},
};
