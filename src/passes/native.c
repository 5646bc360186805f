#include "passes/native.h"

#include "graph/ports.h"
#include "passes/autodiff/gradient.h"
#include "passes/host.h"
#include "rewrite/plan.h"

bool matcher_is_whole(const Rule *rule)
{
    return rule->native >= NATIVE_DCE;
}

bool matcher_tries_nodes(const Matcher *matcher, const Rule *rule)
{
    return rule->native == NATIVE_INLINE ? matcher->functions.count : !matcher_is_whole(rule);
}

uint64_t matcher_run_whole(Matcher *matcher, const Rule *rule, const NodeFilter *filter)
{
    switch (rule->native) {
    case NATIVE_NESTED: return native_nested_graphs(matcher->graph);
    case NATIVE_GROUPS: return native_gather_groups(matcher, filter);
    case NATIVE_ORDER: return native_order_nodes(matcher->graph);
    case NATIVE_RAISE: return native_raise(matcher);
    case NATIVE_REQUEST_GRADIENTS: return gradient_request(matcher, rule);
    case NATIVE_DIFFERENTIATE: return gradient_differentiate(matcher, rule);
    case NATIVE_RECOMPUTE: return gradient_recompute(matcher, rule);
    case NATIVE_FREEZE: return ports_freeze(matcher->graph, true);
    case NATIVE_SCALARS: ports_assume_scalars(matcher->graph); return 0;
    case NATIVE_HOST_PASS: return rule->host->run(matcher, rule, filter);
    default: return native_dce(matcher);
    }
}

void native_try(Matcher *matcher)
{
    Graph *graph = matcher->graph;
    NodeId node = vm_attempt(matcher)->self;
    Native native = vm_attempt(matcher)->rule->native;
    Val result = UNKNOWN, root = val_node(node);
    if (native == NATIVE_CSE && (graph_op(graph, node) >= OP_FIRST || graph_op(graph, node) == OP_CONST))
        result = native_cse(matcher, node);
    else if (native == NATIVE_FOLD && graph_op(graph, node) >= OP_FIRST)
        result = native_fold(matcher, node);
    else if (native == NATIVE_INLINE && matcher->functions.count)
        result = native_inline(matcher, node);
    else if (native == NATIVE_HOST_RULE && graph_op(graph, node) >= OP_FIRST)
        result = vm_attempt(matcher)->rule->host->propose(matcher, node);
    if (result.kind != VAL_UNKNOWN)
        plan_rewrite(matcher, val_list(&root, 1), result.kind == VAL_LIST ? result : val_list(&result, 1));
    if (matcher->call.fault)
        vm_settle_fault(matcher);
}
