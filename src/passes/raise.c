/* Raising the version of the graph's dialect: every node is raised, or none is. */
#include "passes/rules.h"

static void report(const PassContext *context, NodeId node, const char *why)
{
    Graph *graph = context->graph;
    Str name = graph_extra(graph, node)->node_name;
    if (!name.length)
        name = graph_name(graph, node);
    const char *quoted = name.length ? arena_printf(context->scratch, " `%.*s`", STR_ARG(name)) : "";
    diag_error(context->diags, SPAN_OF_FILE(graph->path), "the %s node%s cannot be raised to opset %lld: %s",
               graph_op_of(graph, node)->name.data, quoted, (long long)graph_version(graph), why);
}

/* A new reference to the node at the new version; NO_NODE after an error. */
static NodeId raised(const PassContext *context, NodeId node, int64_t from)
{
    Graph *graph = context->graph;
    ArenaMark mark = arena_mark(context->scratch);
    const char *why = "it cannot be built";
    NodeId result = graph->dialect->raise(graph, context->scratch, node, from, &why);
    if (!result)
        report(context, node, why);
    arena_rewind(context->scratch, mark);
    return result;
}

/* The draft has as many outputs as the node, and its new operands have none of their own. */
static void put_in_place(Graph *graph, NodeId node, NodeId draft)
{
    RegionId region = graph->infos[node].region;
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++) {
        NodeId input = graph_operand(graph, draft, i);
        if (input && !graph_has(graph, graph_producer(graph, input), NODE_ATTACHED))
            graph_attach(graph, region, input, node);
    }
    graph_attach(graph, region, draft, node);
    graph->infos[draft].origin = graph->infos[node].origin;
    if (graph_has(graph, node, NODE_PINNED))
        graph_pin(graph, draft);
    graph_retain(graph, node);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId old = graph_output(graph, node, i), fresh = graph_output(graph, draft, i);
        graph_set_type(graph, fresh, graph_type(graph, old));
        if (graph_extra(graph, old)->omitted)
            graph_edit_extra(graph, fresh)->omitted = true;
        graph_hand_over(graph, old, fresh);
        graph_replace(graph, old, fresh);
    }
    graph_unpin(graph, node);
    graph_release(graph, node);
}

/* Says whether every node can be raised, and raises them unless it is a trial. */
static bool raise_all(const PassContext *context, int64_t from, bool is_trial)
{
    Graph *graph = context->graph;
    bool all = true;
    for (RegionId region = 0; region < graph->regions.count; region++) {
        for (NodeId node = graph_region(graph, region)->first; node; node = graph->infos[node].next) {
            if (graph_op(graph, node) < OP_FIRST)
                continue;
            NodeId result = raised(context, node, from);
            all &= result != NO_NODE;
            if (result && result != node && !is_trial) {
                put_in_place(graph, node, result);
                node = result;
            }
            graph_release(graph, result);
        }
    }
    return all;
}

/* The nodes that have a kernel at the graph's version. */
static IdVec running_nodes(const PassContext *context)
{
    Graph *graph = context->graph;
    IdVec nodes = {0};
    for (RegionId region = 0; context->checks_kernels && region < graph->regions.count; region++)
        graph_each_node (node, graph, region)
            if (graph_op(graph, node) >= OP_FIRST && graph->dialect->kernel(graph, node) != KERNEL_LACKING)
                vec_push(graph->heap, &nodes, node);
    return nodes;
}

/* Says whether they all still have one when raised, and reports the first that has not. */
static bool keep_kernels(const PassContext *context, const IdVec *nodes, int64_t from)
{
    Graph *graph = context->graph;
    vec_each (node, nodes) {
        NodeId result = raised(context, *node, from);
        assert(result);
        bool is_lost = graph->dialect->kernel(graph, result) == KERNEL_LACKING;
        graph_release(graph, result);
        if (is_lost) {
            report(context, *node, arena_printf(context->scratch, "%s could not run it", graph->dialect->runtime));
            diag_help(context->diags, "choose a lower opset or, for another runtime, `--set check_kernels=false`");
            return false;
        }
    }
    return true;
}

uint64_t native_raise(const PassContext *context)
{
    Graph *graph = context->graph;
    Val target = context->options[OPTION_TARGET_OPSET];
    int64_t from = graph->dialect && graph->dialect->raise ? graph_version(graph) : 0;
    if (target.kind != VAL_INT || !target.integer || !from || target.integer == from)
        return 0;
    if (target.integer < from) {
        diag_warning(context->diags, SPAN_OF_FILE(graph->path), "the opset stays %lld: it is never lowered",
                     (long long)from);
        return 0;
    }
    if (target.integer > graph->dialect->newest_version()) {
        diag_error(context->diags, SPAN_OF_FILE(graph->path), "opset %lld is not known: the newest is %lld",
                   (long long)target.integer, (long long)graph->dialect->newest_version());
        return 0;
    }
    IdVec running = running_nodes(context);
    graph->dialect->set_version(graph, target.integer);
    bool can_raise = raise_all(context, from, true) && keep_kernels(context, &running, from);
    vec_free(graph->heap, &running);
    if (can_raise)
        return raise_all(context, from, false);
    graph->dialect->set_version(graph, from);
    return 0;
}

uint64_t native_try_raising(const PassContext *context)
{
    Heap *heap = heap_child(context->graph->heap);
    PassContext quiet = *context;
    quiet.diags = diag_new(heap);
    uint64_t count = native_raise(&quiet);
    heap_close(heap);
    return count;
}
