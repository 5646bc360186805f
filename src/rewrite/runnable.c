/* The check that a model which could be written and run still can after a rewrite. */
#include "rewrite/checks.h"
#include "rewrite/makeup.h"

static bool does_not_run(Graph *graph, NodeId node, void *context)
{
    (void)context;
    if (graph_op(graph, node) < OP_FIRST)
        return false;
    KernelStatus kernel = graph->dialect->kernel(graph, node);
    return kernel == KERNEL_LACKING || kernel == KERNEL_FOREIGN;
}

/* What did not run before need not run after, so a model for another runtime is still simplified. */
static const char *check_kernels(Rewriter *rewriter, const Plan *plan, const Makeup *makeup)
{
    Graph *graph = rewriter->graph;
    vec_each (draft, &makeup->drafts) {
        KernelStatus kernel = graph->dialect->kernel(graph, *draft);
        if (kernel == KERNEL_FOUND || kernel == KERNEL_FOREIGN ||
            (kernel == KERNEL_DOUBTFUL && makeup_removes_op(rewriter, plan, makeup, graph_op(graph, *draft))))
            continue;
        if (makeup_removes(rewriter, plan, makeup, does_not_run, NULL))
            return NULL;
        DType dtype = type_dtype(graph_type(graph, graph_operand(graph, *draft, 0)));
        return arena_printf(rewriter->scratch, "%s has no kernel for `%s` of %s at this opset", graph->dialect->runtime,
                            graph_op_of(graph, *draft)->name.data,
                            dtype ? dtype_name(dtype) : "some of the possible types");
    }
    return NULL;
}

static const char *check_constants(Rewriter *rewriter, const Plan *plan, const Makeup *makeup)
{
    Graph *graph = rewriter->graph;
    RegionId region = graph->infos[plan->replacements[0].root].region;
    vec_each (constant, &makeup->constants) {
        DType dtype = graph_constant(graph, *constant)->dtype;
        if (!graph->dialect->can_store(graph, region, dtype))
            return arena_printf(rewriter->scratch, "this graph cannot hold a constant of %s at this opset",
                                dtype_name(dtype));
    }
    return NULL;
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

static const char *check_output_names(Graph *graph, const Plan *plan)
{
    for (const Replacement *next = plan->replacements; next < plan->replacements + plan->replacement_count; next++) {
        if (needs_copy(graph, plan, next) && !(graph->dialect->can_copy(graph, graph_type(graph, next->root)) &&
                                               graph->dialect->can_copy(graph, graph_type(graph, next->result))))
            return "an output would be a copy of another value, and its type cannot be copied";
    }
    return NULL;
}

const char *plan_check_runnable(Rewriter *rewriter, const Plan *plan, bool checks_kernels)
{
    Graph *graph = rewriter->graph;
    if (!graph->dialect || !graph->dialect->kernel)
        return NULL;
    Makeup makeup = makeup_find(graph, plan, NO_NODE);
    const char *refusal = check_output_names(graph, plan);
    if (!refusal)
        refusal = check_constants(rewriter, plan, &makeup);
    if (!refusal && checks_kernels)
        refusal = check_kernels(rewriter, plan, &makeup);
    makeup_free(graph, &makeup);
    return refusal;
}
