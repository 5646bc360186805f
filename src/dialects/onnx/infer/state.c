/* What inference keeps for a graph: the meanings of its operators, and the types of its values. */
#include "base/hash.h"
#include "dialects/onnx/eval/contrib.h"
#include "dialects/onnx/infer/internal.h"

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

bool infer_defines(const Graph *graph, RegionId id, OpId op)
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
    return infer_defines(graph, body, op) ? body : 0;
}

Meaning infer_meaning(Inference *inference, OpId op)
{
    Graph *graph = inference->graph;
    while (inference->meanings.count <= op)
        vec_push(graph->heap, &inference->meanings, (Meaning){0});
    Meaning *meaning = &inference->meanings.items[op];
    if (!meaning->resolved) {
        *meaning = (Meaning){true, operator_find(graph, op), 0};
        if (!meaning->standard && !find_function(inference, op))
            meaning->standard = contrib_find(graph, op);
    }
    if (!meaning->standard)
        meaning->function = find_function(inference, op);
    return *meaning;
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

const Type *infer_value_type(Inference *inference, NodeId value)
{
    if (!value)
        return NULL;
    const Type *type = graph_type(inference->graph, value);
    const Tensor *tensor = graph_constant(inference->graph, value);
    if (!tensor)
        return type;
    return infer_with_contents(&inference->held, type, tensor);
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
        if (!dims)
            dims = arena_copy(&inference->scratch, type->dims, (size_t)type->rank, sizeof(Dim));
        dims[i] = dim_fresh(inference->graph->dims);
    }
    if (!dims)
        return type;
    return type_tensor(&inference->scratch, type->dtype, type->rank, dims);
}

bool infer_learn(Inference *inference, NodeId value, const Type *type)
{
    Graph *graph = inference->graph;
    const Type *known = graph->infos[value].type;
    if (known)
        type = type_merge(&inference->scratch, graph->dims, known, type);
    /* Most drafts are thrown away, so they get no symbols. */
    if (graph_op(graph, value) == OP_INPUT || graph_has(graph, graph_producer(graph, value), NODE_ATTACHED))
        type = with_symbols(inference, type);
    if (type != known)
        graph_set_type(graph, value, shared_copy(inference, type));
    return type != known;
}
