/* Local functions. */
#include "formats/onnx/reader.h"

static void read_parameters(Reader *reader, Str message, Region *region)
{
    size_t count =
        (size_t)read_count(reader, message, FUNCTION_PARAMETER) + read_count(reader, message, FUNCTION_DEFAULT);
    Attr *parameters = arena_new(reader->arena, Attr, count);
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number == FUNCTION_PARAMETER) {
            parameters[region->parameter_count++].name = read_attr_name(reader, read_bytes(reader, &field));
        } else if (field.number == FUNCTION_DEFAULT) {
            parameters[region->parameter_count++] = read_attr(reader, NULL, read_bytes(reader, &field));
        } else if (field.number == FUNCTION_OPSET) {
            /* Inlining may bring these operators into the main graph. */
            Domain domain = source_import(read_bytes(reader, &field));
            if (!graph_domain_version(reader->graph, domain.name))
                graph_set_domain(reader->graph, domain.name, domain.version);
        }
    }
    read_require_distinct(reader, parameters, region->parameter_count, region->name);
    region->parameters = parameters;
}

void read_function(Reader *reader, Str message)
{
    Str name = read_only(reader, message, FUNCTION_NAME);
    OpId op = read_op(reader, read_only(reader, message, FUNCTION_DOMAIN), name,
                      read_only(reader, message, FUNCTION_OVERLOAD));
    if (reader->model->ops.items[op].function)
        read_fail(reader, "the function `%s` is defined twice", read_shown(reader, name));
    Scope *scope = read_scope(reader, message, REGION_FUNCTION, NULL);
    Region *region = graph_region(reader->graph, scope->region);
    reader->model->ops.items[op].function = scope->region;
    region->function = op;
    region->name = name;
    /* Runtimes differ on whether the function or the standard operator of that name wins. Training may call it. */
    region->foreign = schema_of(reader->graph, op) || reader->trained.entries.count;
    read_parameters(reader, message, region);
    read_build(reader, scope);
}

/* 0 if the function does not import the domain. */
static int64_t imported_version(Reader *reader, Str imports, Str name)
{
    int64_t version = 0;
    Field field;
    for (Wire wire = wire_of(imports); read_next(reader, &wire, &field);) {
        if (field.number != FUNCTION_OPSET)
            continue;
        Domain domain = source_import(field.bytes);
        if (str_equal(domain.name, name))
            version = MAX(version, domain.version);
    }
    return version;
}

static bool means_the_same(Reader *reader, const Region *function, OpId id)
{
    const OpSource *source = &reader->model->ops.items[id];
    const SchemaOp *op = schema_op(&reader->graph->ops.ops.items[id]);
    int64_t own = imported_version(reader, ((const RegionSource *)function->source)->bytes, source->domain);
    int64_t model = graph_domain_version(reader->graph, source->domain);
    if (!own || own == model || source->function)
        return true;
    return op && schema_at(op, own) && schema_at(op, own) == schema_at(op, model);
}

/* What is known of a function before its callees are. */
typedef struct Summary {
    bool is_impure;
    uint32_t pending; /* callees not yet known to be pure */
    IdVec callers;
} Summary;

/* `seen` holds, for each operator, the last function that was found to use it. */
static void summarise(Reader *reader, RegionId function, RegionId region, Summary *summaries, RegionId *seen)
{
    Graph *graph = reader->graph;
    graph_each_node (node, graph, region) {
        OpId op = graph_op(graph, node);
        if (op < OP_FIRST)
            continue;
        RegionId callee = reader->model->ops.items[op].function;
        if (seen[op] != function && !means_the_same(reader, graph_region(graph, function), op))
            graph_region(graph, function)->foreign = true;
        if (seen[op] != function && callee) {
            vec_push(reader->heap, &summaries[callee].callers, function);
            summaries[function].pending++;
        }
        seen[op] = function;
        /* A node with nested graphs depends on their nodes, which are summarised too. */
        bool is_control = graph_has(graph, node, NODE_REGIONS) && schema_of(graph, op);
        summaries[function].is_impure |= !callee && !is_control && !graph_is_pure(graph, node);
    }
}

/* From callees to callers, so that recursive functions stay impure. */
static void spread_purity(Reader *reader, Summary *summaries)
{
    Graph *graph = reader->graph;
    IdVec ready = {0};
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (graph_region(graph, id)->kind == REGION_FUNCTION && !summaries[id].pending)
            vec_push(reader->heap, &ready, id);
    while (ready.count) {
        RegionId id = vec_pop(&ready);
        if (summaries[id].is_impure || graph_region(graph, id)->foreign)
            continue;
        reader->model->ops.items[graph_region(graph, id)->function].is_pure = true;
        vec_each (caller, &summaries[id].callers)
            if (--summaries[*caller].pending == 0)
                vec_push(reader->heap, &ready, *caller);
    }
    vec_free(reader->heap, &ready);
}

void read_settle_functions(Reader *reader)
{
    Graph *graph = reader->graph;
    Summary *summaries = heap_new(reader->heap, Summary, graph->regions.count);
    RegionId *seen = heap_new(reader->heap, RegionId, graph->ops.ops.count), function = MAIN_REGION;
    /* Each function's nested graphs directly follow it. */
    for (RegionId id = 0; id < graph->regions.count; id++) {
        if (graph_region(graph, id)->kind == REGION_FUNCTION)
            function = id;
        if (function != MAIN_REGION)
            summarise(reader, function, id, summaries, seen);
    }
    spread_purity(reader, summaries);
    for (RegionId id = 0; id < graph->regions.count; id++)
        vec_free(reader->heap, &summaries[id].callers);
    heap_free(reader->heap, summaries);
    heap_free(reader->heap, seen);
}
