/* The types that a file declares. Those of the main graph's inputs are the ground that inference stands on. The
 * others are often stale, so they are checked, and only fill in what inference cannot know: a dtype, which a runtime
 * checks as it loads the model, and shapes only where the user trusts them. */
#include "dialects/onnx/infer/internal.h"
#include "graph/equal.h"
#include "graph/stale.h"

static bool is_input_symbol(const Declarations *declarations, Dim dim)
{
    return intmap_get(&declarations->input_symbols, (uint64_t)dim);
}

/* Exporters write these for sizes that have nothing to do with each other. */
static bool is_placeholder(const DimTable *table, Dim dim)
{
    Str name = dim_name(table, dim);
    if (dim_is_number(dim))
        return dim < 0;
    return dim == DIM_UNKNOWN || str_is(name, "?") || str_is(name, "None") || str_is(name, "-1");
}

typedef enum Trust { TRUST_RANK, TRUST_NUMBERS, TRUST_INPUT_SYMBOLS, TRUST_ALL } Trust;

static Trust trust_needed(const Declarations *declarations, Dim dim)
{
    if (dim_is_number(dim))
        return TRUST_NUMBERS;
    if (is_input_symbol(declarations, dim))
        return TRUST_INPUT_SYMBOLS;
    return TRUST_ALL;
}

static const Type *trusted_part(Inference *inference, const Type *type, Trust trust)
{
    if (!type)
        return NULL;
    Type *part = arena_copy(&inference->scratch, type, 1, sizeof *type);
    Dim *dims = arena_new(&inference->scratch, Dim, (size_t)MAX(type->rank, 0));
    for (int32_t i = 0; i < type->rank; i++) {
        Dim dim = type->dims[i];
        Trust needed = trust_needed(inference->declarations, dim);
        dims[i] = trust >= needed && !is_placeholder(inference->graph->dims, dim) ? dim : DIM_UNKNOWN;
    }
    part->dims = dims;
    part->element = trusted_part(inference, type->element, trust);
    return part;
}

static void reset_region(Graph *graph, RegionId id)
{
    if (id != MAIN_REGION)
        vec_each (input, &graph_region(graph, id)->inputs)
            graph_set_type(graph, *input, NULL);
    graph_each_node (node, graph, id)
        for (uint32_t i = 0; graph_op(graph, node) >= OP_FIRST && i < graph_output_count(graph, node); i++)
            graph_set_type(graph, graph_output(graph, node, i), NULL);
}

/* A runtime checks the rank and the numbers of a tensor that it is fed. It checks no shape in a sequence, and ONNX
 * Runtime takes any tensor for a scalar. */
static const Type *enforced_part(Inference *inference, const Type *type)
{
    if (!type || (type->kind != TYPE_TENSOR && type->kind != TYPE_OPTIONAL) || type_rank(type) == 0)
        return type_forget(&inference->scratch, inference->graph->dims, type, FORGET_SHAPE);
    Type *part = arena_copy(&inference->scratch, type, 1, sizeof *type);
    Dim *dims = arena_copy(&inference->scratch, type->dims, (size_t)MAX(type->rank, 0), sizeof(Dim));
    for (int32_t i = 0; i < type->rank; i++)
        if (dim_name(inference->graph->dims, dims[i]).length)
            dims[i] = axes_next(&inference->declarations->axes, inference->graph, dims[i]);
    part->dims = dims;
    part->element = enforced_part(inference, type->element);
    return part;
}

static void reset_input(Inference *inference, NodeId input)
{
    Graph *graph = inference->graph;
    const Type *declared = graph_extra(graph, input)->declared;
    const Type *type = trusted_part(inference, declared ? declared : graph_type(graph, input), TRUST_ALL);
    if (declared && !inference->declarations->policy.trust)
        type = enforced_part(inference, type);
    graph_set_type(graph, input, NULL);
    infer_learn(inference, input, type);
    type = graph_type(graph, input);
    for (int32_t i = 0; i < type_rank(type); i++)
        if (!dim_is_number(type->dims[i]))
            *intmap_at(graph->heap, &inference->declarations->input_symbols, (uint64_t)type->dims[i]) = 1;
}

void declared_reset(Inference *inference)
{
    Graph *graph = inference->graph;
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (graph_region(graph, id) && graph_region(graph, id)->kind != REGION_FREED)
            reset_region(graph, id);
    axes_rewind(&inference->declarations->axes);
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs)
        reset_input(inference, *input);
}

void declared_enter(Inference *inference, RegionId id)
{
    Graph *graph = inference->graph;
    NodeId result = graph_region(graph, id)->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++)
        *intmap_at(graph->heap, &inference->declarations->outputs, graph_operand(graph, result, i)) = i + 1;
}

/* A function's body is shared by its callers, and may declare the types of just one of them. */
static bool in_function(const Graph *graph, const Region *region)
{
    while (region->kind == REGION_NESTED)
        region = graph_region(graph, region->parent);
    return region->kind == REGION_FUNCTION;
}

static bool shapes_count(const Declarations *declarations, bool is_output)
{
    return !declarations->contradicted && declarations->policy.discard != DISCARD_ALL &&
           !(is_output && declarations->policy.discard == DISCARD_OUTPUTS);
}

static void check(Inference *inference, Str name, const Type *declared, const Type *inferred)
{
    Graph *graph = inference->graph;
    Declarations *declarations = inference->declarations;
    if (!stale_type(graph->dims, declared, inferred))
        return;
    declarations->contradicted = true;
    if (!declarations->diags)
        return;
    Writer text = writer_to_memory(graph->heap);
    type_write(&text, graph->dims, declared);
    writer_text(&text, ", but is ");
    type_write(&text, graph->dims, inferred);
    diag_warning(declarations->diags, graph->path ? SPAN_OF_FILE(graph->path) : (Span){0},
                 "`%.*s` is declared as %s; declared shapes that inference does not confirm are dropped", STR_ARG(name),
                 writer_contents(&text).data);
    writer_free(&text);
}

/* A standard operator's sizes are unknown only where they depend on data, and then a declared size is merely that of
 * some run. Some operators' ranks depend on data too. */
static const Type *usable_part(Inference *inference, NodeId value, const Type *declared, bool is_output)
{
    NodeId node = graph_producer(inference->graph, value);
    Meaning meaning = infer_meaning(inference, graph_op(inference->graph, node));
    bool is_bare = equal_arity(inference->graph, node) == 1 && !graph_has(inference->graph, node, NODE_ATTRS);
    bool is_trusted = inference->declarations->policy.trust && shapes_count(inference->declarations, is_output);
    if (!is_trusted || graph_op(inference->graph, node) == OP_INPUT ||
        (meaning.standard && (!meaning.standard->rule || (meaning.standard->rule == shape_squeeze && is_bare))))
        return type_forget(&inference->scratch, inference->graph->dims, declared, FORGET_SHAPE);
    if ((meaning.standard && !op_domain(graph_op_of(inference->graph, node)->name).length) || meaning.function)
        return trusted_part(inference, declared, TRUST_RANK);
    return trusted_part(inference, declared, is_output ? TRUST_NUMBERS : TRUST_INPUT_SYMBOLS);
}

/* Checks the inferred type against the declared one, and adds what may be taken from that. */
static const Type *complete(Inference *inference, NodeId value, const Type *inferred)
{
    Graph *graph = inference->graph;
    Declarations *declarations = inference->declarations;
    const Region *region = graph_region_of(graph, graph_producer(graph, value));
    uint32_t output = intmap_get(&declarations->outputs, value);
    const Type *declared = graph_extra(graph, value)->declared;
    if (!declared && output)
        declared = region->outputs[output - 1].declared;
    if (!declared || in_function(graph, region) || (region->kind == REGION_MAIN && graph_op(graph, value) == OP_INPUT))
        return inferred;
    if (shapes_count(declarations, output))
        check(inference, graph_name(graph, value), declared, inferred);
    const Type *completed =
        type_merge(&inference->scratch, graph->dims, inferred, usable_part(inference, value, declared, output));
    declarations->relied_on |= declarations->policy.trust && completed != inferred;
    return completed;
}

bool declared_learn(Inference *inference, NodeId value, const Type *type)
{
    if (inference->declarations)
        type = complete(inference, value, type);
    return infer_learn(inference, value, type);
}

void declared_take_all(Inference *inference)
{
    Graph *graph = inference->graph;
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (graph_region(graph, id) && graph_region(graph, id)->kind != REGION_FREED)
            declared_enter(inference, id);
    for (NodeId value = 1; value < graph->node_count; value++) {
        OpId op = graph_op(graph, value);
        if (op >= OP_FIRST || op == OP_OUTPUT || op == OP_INPUT)
            declared_learn(inference, value, NULL);
    }
}

void declared_leave(Inference *inference, RegionId id)
{
    Graph *graph = inference->graph;
    const Region *region = graph_region(graph, id);
    for (uint32_t i = 0; i < graph_arity(graph, region->result) && !in_function(graph, region); i++) {
        NodeId value = graph_operand(graph, region->result, i);
        const RegionOutput *output = &region->outputs[i];
        if (shapes_count(inference->declarations, true))
            check(inference, output->name.length ? output->name : graph_name(graph, value), output->declared,
                  graph_type(graph, value));
    }
}
