/* The check that a model which could be written and run still can after a rewrite. */
#include "rewrite/makeup.h"
#include "rewrite/plan.h"

/* A back end that lists its operators is not the dialect's usual runtime, unless it says so. */
bool plan_checks_kernels(const Matcher *matcher)
{
    const Dialect *dialect = matcher->graph->dialect;
    Val asked = matcher->options[OPTION_CHECK_KERNELS];
    if (!dialect || !dialect->kernel)
        return false;
    if (asked.kind == VAL_BOOL)
        return asked.integer;
    return matcher->options[OPTION_SUPPORTED].kind != VAL_LIST;
}

static bool does_not_run(Graph *graph, NodeId node, void *context)
{
    (void)context;
    if (graph_op(graph, node) < OP_FIRST)
        return false;
    KernelStatus kernel = graph->dialect->kernel(graph, node);
    return kernel == KERNEL_LACKING || kernel == KERNEL_FOREIGN;
}

/* What did not run before need not run after, so a model for another runtime is still simplified. */
static bool has_kernels(Matcher *matcher, const Plan *plan, const Makeup *makeup)
{
    Graph *graph = matcher->graph;
    vec_each (draft, &makeup->drafts) {
        KernelStatus kernel = graph->dialect->kernel(graph, *draft);
        if (kernel == KERNEL_FOUND || kernel == KERNEL_FOREIGN ||
            (kernel == KERNEL_DOUBTFUL && makeup_removes_op(matcher, plan, makeup, graph_op(graph, *draft))))
            continue;
        if (makeup_removes(matcher, plan, makeup, does_not_run, NULL))
            return true;
        DType dtype = type_dtype(graph_type(graph, graph_operand(graph, *draft, 0)));
        vm_refuse(matcher, "%s has no kernel for `%s` of %s at this opset", graph->dialect->runtime,
                  graph_op_of(graph, *draft)->name.data, dtype ? dtype_name(dtype) : "some of the possible types");
        return false;
    }
    return true;
}

static bool can_store_constants(Matcher *matcher, const Plan *plan, const Makeup *makeup)
{
    Graph *graph = matcher->graph;
    RegionId region = graph->infos[plan->replacements[0].root].region;
    vec_each (constant, &makeup->constants) {
        DType dtype = graph_constant(graph, *constant)->dtype;
        if (!graph->dialect->can_store(graph, region, dtype)) {
            vm_refuse(matcher, "this graph cannot hold a constant of %s at this opset", dtype_name(dtype));
            return false;
        }
    }
    return true;
}

/* Whether the result becomes an output, though it has a name that it must keep. */
static bool needs_copy(Graph *graph, const Plan *plan, const Replacement *replacement)
{
    NodeId result = replacement->result;
    if (!result || !graph_output_uses(graph, replacement->root))
        return false;
    for (const Replacement *earlier = plan->replacements; earlier < replacement; earlier++)
        if (earlier->result == result && graph_output_uses(graph, earlier->root))
            return true;
    return graph_op(graph, result) == OP_INPUT || graph_op(graph, result) == OP_CAPTURE ||
           (graph_has(graph, graph_producer(graph, result), NODE_ATTACHED) && graph_output_uses(graph, result));
}

static bool can_name_outputs(Matcher *matcher, const Plan *plan)
{
    Graph *graph = matcher->graph;
    for (const Replacement *next = plan->replacements; next < plan->replacements + plan->replacement_count; next++) {
        bool can_copy = !next->result || (graph->dialect->can_copy(graph, graph_type(graph, next->root)) &&
                                          graph->dialect->can_copy(graph, graph_type(graph, next->result)));
        if (!can_copy && needs_copy(graph, plan, next)) {
            vm_refuse(matcher, "an output would be a copy of another value, and its type cannot be copied");
            return false;
        }
    }
    return true;
}

bool plan_is_runnable(Matcher *matcher, const Plan *plan)
{
    const Dialect *dialect = matcher->graph->dialect;
    if (!dialect || !dialect->kernel || vm_attempt(matcher)->in_normal)
        return true;
    Makeup makeup = makeup_find(matcher, plan);
    bool is_runnable = can_name_outputs(matcher, plan) && can_store_constants(matcher, plan, &makeup) &&
                       (!plan_checks_kernels(matcher) || has_kernels(matcher, plan, &makeup));
    makeup_free(matcher, &makeup);
    return is_runnable;
}
