/* Walks nodes and regions, and keeps what the shape rules find. */
#include "dialects/onnx/infer/infer.h"

#include "base/hash.h"
#include "dialects/onnx/infer/internal.h"

/* Nested loops and calls can make trials exponential, so they live on an allowance that each node tops up. */
enum { MAX_ALLOWANCE = 1 << 19, ALLOWANCE_PER_NODE = 1 << 10, ALLOWANCE_PER_CALLED_NODE = 4, MAX_TRIAL_DEPTH = 64 };
/* Merging the symbols of two axes can show that two more are equal, and takes another walk over the graph. */
enum { MAX_WALKS = 4 };

Inference *inference_of(Graph *graph)
{
    if (!graph->inference_data) {
        Inference *inference = graph->inference_data = arena_new(&graph->arena, Inference, 1);
        inference->graph = graph;
        inference->scratch.heap = inference->held.heap = graph->heap;
        inference->allowance = MAX_ALLOWANCE;
        arena_alloc(&inference->scratch, 1, 1); /* so that rewinding keeps the first chunk */
    }
    return graph->inference_data;
}

static bool defines(const Graph *graph, RegionId id, OpId op)
{
    const Region *region = graph_region(graph, id);
    return region && region->kind == REGION_FUNCTION && region->function == op && !region->foreign;
}

/* 0 if there is none. Regions are only ever added, so each is looked at once. */
static RegionId find_function(Inference *inference, OpId op)
{
    Graph *graph = inference->graph;
    for (RegionId *id = &inference->indexed_regions; *id < graph->regions.count; ++*id)
        if (graph_region(graph, *id)->kind == REGION_FUNCTION)
            *intmap_at(graph->heap, &inference->functions, graph_region(graph, *id)->function) = *id;
    RegionId body = intmap_get(&inference->functions, op);
    return defines(graph, body, op) ? body : 0;
}

Meaning infer_meaning(Inference *inference, OpId op)
{
    Graph *graph = inference->graph;
    while (inference->meanings.count <= op)
        vec_push(graph->heap, &inference->meanings, (Meaning){0});
    Meaning *meaning = &inference->meanings.items[op];
    if (!meaning->resolved)
        *meaning = (Meaning){true, operator_find(graph, op), 0};
    if (!meaning->standard)
        meaning->function = find_function(inference, op);
    return *meaning;
}

/* One node */

static bool sizes_are_valid(const OpContext *ctx)
{
    for (uint32_t i = 0; i < ctx->output_count; i++)
        for (int32_t j = 0; j < ctx->out[i].rank; j++)
            if (ctx->out[i].dims[j] < 0 && dim_is_number(ctx->out[i].dims[j]))
                return false;
    return true;
}

void infer_open_context(Inference *inference, OpContext *ctx, NodeId node)
{
    Graph *graph = inference->graph;
    ctx_open(ctx, graph, &inference->scratch, node);
    ctx->caller = inference->caller;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        NodeId operand = graph_operand(graph, node, i);
        if (operand)
            ctx_set_input(ctx, i, graph_type(graph, operand), graph_constant(graph, operand));
    }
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
        const Type *type = shaped ? &ctx.out[i] : type_forget(ctx.scratch, ctx.dims, &ctx.out[i], FORGET_SHAPE);
        bool says_nothing = type->kind == TYPE_TENSOR && !type->dtype && type->rank == RANK_UNKNOWN;
        types[i] = says_nothing ? NULL : type;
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
    else if (meaning.standard && meaning.standard->rule)
        apply_rule(inference, meaning.standard, node, types);
    if (graph_has(graph, node, NODE_REGIONS))
        *learnt |= infer_control(inference, meaning.standard, node, types);
    return types;
}

static const Type *shared_copy(Inference *inference, const Type *type)
{
    uint64_t hash = hash_mix(type->dtype, (uint64_t)type->rank);
    for (int32_t i = 0; i < type->rank; i++)
        hash = hash_mix(hash, (uint64_t)type->dims[i]);
    for (int64_t i = type->contents ? type_count(type) : 0; i > 0; i--)
        hash = hash_mix(hash, (uint64_t)type->contents[i - 1]);
    const Type **slot = &inference->recent[hash % RECENT_TYPES];
    if (!type_equal(*slot, type))
        *slot = type_copy(&inference->graph->arena, type);
    return *slot;
}

/* Gives each unknown dimension a symbol of its own. */
static const Type *with_symbols(Inference *inference, const Type *type)
{
    Dim *dims = NULL;
    for (int32_t i = 0; i < type_rank(type); i++) {
        if (type->dims[i] != DIM_UNKNOWN)
            continue;
        dims = dims ? dims : arena_copy(&inference->scratch, type->dims, (size_t)type->rank, sizeof(Dim));
        dims[i] = dim_fresh(inference->graph->dims);
    }
    return dims ? type_tensor(&inference->scratch, type->dtype, type->rank, dims) : type;
}

bool infer_learn(Inference *inference, NodeId value, const Type *type)
{
    Graph *graph = inference->graph;
    const Type *known = graph->infos[value].type;
    if (inference->declarations)
        type = declared_complete(inference, value, type);
    if (known)
        type = type_merge(&inference->scratch, graph->dims, known, type);
    /* Most drafts are thrown away, so they get no symbols. */
    if (graph_op(graph, value) == OP_INPUT || graph_has(graph, graph_producer(graph, value), NODE_ATTACHED))
        type = with_symbols(inference, type);
    if (type != known)
        graph_set_type(graph, value, shared_copy(inference, type));
    return type != known;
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
        learnt |= infer_learn(inference, graph_output(graph, node, i), types[i]);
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
    type = type ? type : type_forget(&inference->scratch, graph->dims, own, FORGET_ANONYMOUS);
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

const Type *infer_value_type(Inference *inference, NodeId value)
{
    const Type *type = value ? graph_type(inference->graph, value) : NULL;
    const Tensor *tensor = graph_constant(inference->graph, value);
    return tensor ? infer_with_contents(&inference->held, type, tensor) : type;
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
        if (region && defines(graph, id, region->function))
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

bool onnx_is_impossible(Graph *graph, NodeId node)
{
    Inference *inference = inference_of(graph);
    const Operator *standard = infer_meaning(inference, graph_op(graph, node)).standard;
    if (!standard || !standard->rule)
        return false;
    ArenaMark mark = arena_mark(&inference->scratch);
    OpContext ctx;
    infer_open_context(inference, &ctx, node);
    operator_shape(standard, &ctx);
    arena_rewind(&inference->scratch, mark);
    return ctx.is_impossible;
}
