/* Walks nodes and regions, and keeps what the shape rules find. */
#include "dialects/onnx/infer/infer.h"

#include "dialects/onnx/infer/internal.h"
#include "dialects/onnx/runtime/runtime.h"

enum { ALLOWANCE_PER_NODE = 1 << 10, ALLOWANCE_PER_CALLED_NODE = 4, MAX_TRIAL_DEPTH = 64 };
/* Merging the symbols of two axes can show that two more are equal, and takes another walk over the graph. */
enum { MAX_WALKS = 4 };

/* One node */

static bool sizes_are_valid(const OpContext *ctx)
{
    for (uint32_t i = 0; i < ctx->output_count; i++)
        for (int32_t j = 0; j < ctx->out[i].rank; j++)
            if (ctx->out[i].dims[j] < 0 && dim_is_number(ctx->out[i].dims[j]))
                return false;
    return true;
}

static bool is_always_run(const Inference *inference, NodeId node)
{
    return !inference->trial_depth && inference->graph->infos[node].region == MAIN_REGION;
}

static void apply_rule(Inference *inference, const Operator *standard, NodeId node, const Type **types)
{
    OpContext ctx;
    infer_open_context(inference, &ctx, node);
    bool shaped = operator_shape(standard, &ctx) && sizes_are_valid(&ctx);
    if (shaped)
        infer_contents(&ctx, standard);
    for (const Equality *equal = ctx.enforced; equal && shaped && inference->declarations; equal = equal->next)
        if (is_always_run(inference, node))
            axes_equate(&inference->declarations->axes, equal->a, equal->b);
    for (uint32_t i = 0; i < ctx.output_count; i++) {
        const Type *type = &ctx.out[i];
        if (!shaped)
            type = type_forget(ctx.scratch, ctx.dims, type, FORGET_SHAPE);
        if (type->kind != TYPE_TENSOR || type->dtype || type->rank != RANK_UNKNOWN)
            types[i] = type;
    }
}

/* The types last until `scratch` is rewound. */
static const Type **output_types(Inference *inference, NodeId node, bool *learnt)
{
    Graph *graph = inference->graph;
    const Type **types = arena_new(&inference->scratch, const Type *, graph_output_count(graph, node));
    Meaning meaning = infer_meaning(inference, graph_op(graph, node));
    if (meaning.function)
        infer_function_call(inference, meaning.function, node, types);
    else if (meaning.standard && meaning.standard->rule && !runtime_lacks_attribute(graph, node))
        apply_rule(inference, meaning.standard, node, types);
    if (graph_has(graph, node, NODE_REGIONS))
        *learnt |= infer_control(inference, meaning.standard, node, types);
    return types;
}

static bool infer_node(Inference *inference, NodeId node)
{
    Graph *graph = inference->graph;
    if (graph_op(graph, node) < OP_FIRST)
        return false;
    ArenaMark scratch = arena_mark(&inference->scratch), held = arena_mark(&inference->held);
    inference->allowance = MIN(inference->allowance + ALLOWANCE_PER_NODE, MAX_ALLOWANCE);
    bool learnt = false;
    const Type **types = output_types(inference, node, &learnt);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        learnt |= declared_learn(inference, graph_output(graph, node, i), types[i]);
    arena_rewind(&inference->scratch, scratch);
    arena_rewind(&inference->held, held);
    return learnt;
}

/* Regions */

void infer_region(Inference *inference, RegionId region)
{
    if (inference->declarations)
        declared_enter(inference, region);
    graph_each_node (node, inference->graph, region)
        infer_node(inference, node);
    if (inference->declarations)
        declared_leave(inference, region);
}

static void assume(Inference *inference, NodeId value, const Type *type)
{
    Graph *graph = inference->graph;
    const Type *own = graph->infos[value].type;
    vec_push(graph->heap, &inference->trail, (SavedType){value, own});
    /* Its own type holds for all inputs, and may come from a declaration. */
    if (!type)
        type = type_forget(&inference->scratch, graph->dims, own, FORGET_ANONYMOUS);
    graph_set_type(graph, value, type_copy(&inference->held, type));
}

static void try_node(Inference *inference, NodeId node)
{
    ArenaMark mark = arena_mark(&inference->scratch);
    bool learnt = false;
    const Type **types = output_types(inference, node, &learnt);
    for (uint32_t i = 0; i < graph_output_count(inference->graph, node); i++)
        assume(inference, graph_output(inference->graph, node, i), types[i]);
    arena_rewind(&inference->scratch, mark);
}

/* Puts back the types that were assumed since the trail had `start` entries. */
static void end_trial(Inference *inference, size_t start)
{
    assert(inference->trial_depth > 0 && inference->trail.count >= start);
    while (inference->trail.count > start) {
        SavedType saved = vec_pop(&inference->trail);
        graph_set_type(inference->graph, saved.value, saved.type);
    }
    inference->trial_depth--;
}

const Type **infer_trial(Inference *inference, RegionId id, const Type *const *inputs)
{
    Graph *graph = inference->graph;
    const Region *region = graph_region(graph, id);
    uint32_t count = graph_arity(graph, region->result);
    const Type **outputs = arena_new(&inference->held, const Type *, count);
    if (inference->allowance <= 0 || inference->trial_depth == MAX_TRIAL_DEPTH)
        return outputs;
    size_t start = inference->trail.count;
    inference->trial_depth++;
    for (size_t i = 0; i < region->inputs.count; i++)
        assume(inference, region->inputs.items[i], inputs[i]);
    graph_each_node (node, graph, id) {
        inference->allowance--;
        if (graph_op(graph, node) >= OP_FIRST)
            try_node(inference, node);
    }
    for (uint32_t i = 0; i < count; i++)
        outputs[i] = infer_value_type(inference, graph_operand(graph, region->result, i));
    end_trial(inference, start);
    return outputs;
}

/* Unlike a trial, this leaves types in nested graphs too. */
static bool assume_region(Graph *graph, RegionId region, void *context)
{
    Inference *inference = context;
    graph_each_node (node, graph, region) {
        inference->allowance = MIN(inference->allowance + ALLOWANCE_PER_CALLED_NODE, MAX_ALLOWANCE);
        if (graph_op(graph, node) >= OP_FIRST)
            try_node(inference, node);
        graph_each_nested(graph, node, assume_region, inference);
    }
    return true;
}

bool onnx_enter_call(Graph *graph, NodeId node, bool (*visit)(Graph *, RegionId, void *), void *context)
{
    Inference *inference = inference_of(graph);
    RegionId body = infer_meaning(inference, graph_op(graph, node)).function;
    Caller caller = {node, graph_region(graph, body), inference->caller};
    if (!body || inference->trial_depth == MAX_TRIAL_DEPTH || infer_is_calling(inference, caller.function))
        return false;
    ArenaMark scratch = arena_mark(&inference->scratch), held = arena_mark(&inference->held);
    size_t start = inference->trail.count;
    inference->trial_depth++;
    for (uint32_t i = 0; i < caller.function->inputs.count; i++)
        assume(inference, caller.function->inputs.items[i], infer_value_type(inference, graph_operand(graph, node, i)));
    inference->caller = &caller;
    assume_region(graph, body, inference);
    visit(graph, body, context);
    inference->caller = caller.outer;
    end_trial(inference, start);
    arena_rewind(&inference->scratch, scratch);
    arena_rewind(&inference->held, held);
    return true;
}

static void infer_graph(Inference *inference)
{
    Graph *graph = inference->graph;
    declared_reset(inference);
    if (inference->declarations->policy.skip_inference) {
        declared_take_all(inference);
        return;
    }
    infer_region(inference, MAIN_REGION);
    for (RegionId id = 1; id < graph->regions.count; id++) {
        const Region *region = graph_region(graph, id);
        if (region && infer_defines(graph, id, region->function))
            infer_region(inference, id);
    }
}

void onnx_infer_all(Graph *graph, ShapePolicy policy, Diags *diags)
{
    if (policy.skip_inference && policy.trust)
        return; /* the values have their declared types */
    Inference *inference = inference_of(graph);
    Declarations declarations = {.policy = policy, .diags = diags};
    ArenaMark mark = arena_mark(&inference->scratch);
    inference->declarations = &declarations;
    infer_graph(inference);
    if (declarations.contradicted && declarations.relied_on)
        infer_graph(inference);
    for (int walks = 1; walks < MAX_WALKS && declarations.axes.have_merged; walks++)
        infer_graph(inference);
    inference->declarations = NULL;
    axes_free(&declarations.axes, graph->heap);
    intmap_free(graph->heap, &declarations.input_symbols);
    intmap_free(graph->heap, &declarations.outputs);
    arena_rewind(&inference->scratch, mark);
}

bool onnx_infer(Graph *graph, NodeId node)
{
    return infer_node(inference_of(graph), node);
}

RegionId onnx_function_of(Graph *graph, OpId op)
{
    return infer_meaning(inference_of(graph), op).function;
}

bool onnx_is_impossible(Graph *graph, NodeId node)
{
    Inference *inference = inference_of(graph);
    const Operator *standard = infer_meaning(inference, graph_op(graph, node)).standard;
    if (!standard || !standard->rule || runtime_lacks_attribute(graph, node))
        return false;
    ArenaMark mark = arena_mark(&inference->scratch);
    OpContext ctx;
    infer_open_context(inference, &ctx, node);
    operator_shape(standard, &ctx);
    arena_rewind(&inference->scratch, mark);
    return ctx.is_impossible;
}
