#include "graph/group.h"

#include <ctype.h>

#include "graph/dialect.h"
#include "graph/uses.h"

#define DOMAIN_PREFIX "regraft."

enum { SMALL_CONSTANT_BYTES = 128 };

typedef struct Outline {
    Graph *graph;
    RegionId body;
    IntMap copies;     /* from each value that the nodes read or compute, to the body's */
    IntMap inner_uses; /* from such a value to how many of its uses are the nodes' */
    IdVec arguments, results;
    IdVec operands;
} Outline;

bool group_is_backend_name(Str name)
{
    for (size_t i = 0; i < name.length; i++) {
        unsigned char c = (unsigned char)name.data[i];
        if (c > 0x7F || !(c == '_' || isalpha(c) || (i > 0 && isdigit(c))))
            return false;
    }
    return name.length;
}

Str group_backend(const Op *op)
{
    Str prefix = str_of(DOMAIN_PREFIX);
    if (!str_starts_with(op->name, prefix))
        return (Str){0};
    Str domain = op_domain(op->name);
    if (!domain.length)
        return (Str){0};
    return (Str){domain.data + prefix.length, domain.length - prefix.length};
}

Str group_backend_of(const Graph *graph, RegionId region)
{
    const Region *outermost = graph_region(graph, graph_outermost(graph, region));
    if (outermost->kind != REGION_FUNCTION)
        return (Str){0};
    return group_backend(&graph->ops.ops.items[outermost->function]);
}

OpId group_new_op(Graph *graph, Str backend, uint32_t *number)
{
    Str name;
    do
        name = str_of(arena_printf(&graph->arena, DOMAIN_PREFIX "%.*s::Group%u", STR_ARG(backend), ++*number));
    while (op_find(&graph->ops, name));
    OpId op = graph_intern_op(graph, name);
    if (!op)
        return 0;
    graph->ops.ops.items[op].flags |= OP_PURE_CALL;
    if (!graph_domain_version(graph, op_domain(name)))
        graph_set_domain(graph, arena_str(&graph->arena, op_domain(name)), 1);
    return op;
}

static bool is_read_outside(const Outline *outline, NodeId value)
{
    return graph_use_count(outline->graph, value) > intmap_get(&outline->inner_uses, value);
}

static bool moves_inside(const Outline *outline, NodeId value)
{
    Graph *graph = outline->graph;
    const Tensor *tensor = graph_constant(graph, value);
    if (!tensor || (graph->dialect && !graph->dialect->function_holds(graph, tensor->dtype)))
        return false;
    bool is_shared = is_read_outside(outline, value);
    while (graph_op(graph, value) == OP_CAPTURE) {
        value = graph_operand(graph, value, 0);
        is_shared |= graph_use_count(graph, value) > 1;
    }
    return !is_shared || tensor->size <= SMALL_CONSTANT_BYTES;
}

static void record(Outline *outline, NodeId value, NodeId copy)
{
    Graph *graph = outline->graph;
    *intmap_at(graph->heap, &outline->copies, value) = copy;
    graph_set_name(graph, copy, graph_name(graph, graph_uncaptured(graph, value)));
    graph_set_type(graph, copy, graph_type(graph, value));
}

/* The body's value for one that the nodes read. */
static NodeId bring_in(Outline *outline, NodeId value)
{
    Graph *graph = outline->graph;
    NodeId copy = intmap_get(&outline->copies, value);
    if (copy || !value)
        return copy;
    if (moves_inside(outline, value)) {
        copy = graph_draft_constant(graph, tensor_retain(graph_constant(graph, value)));
        graph_append(graph, outline->body, copy);
    } else {
        copy = graph_add_input(graph, outline->body);
        vec_push(graph->heap, &outline->arguments, value);
    }
    record(outline, value, copy);
    return copy;
}

static void copy_node(Outline *outline, NodeId node)
{
    Graph *graph = outline->graph;
    outline->operands.count = 0;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = bring_in(outline, graph_operand(graph, node, i));
        vec_push(graph->heap, &outline->operands, operand);
    }
    NodeId copy = graph_draft_like(graph, node, outline->operands.items, graph_arity(graph, node));
    graph_append(graph, outline->body, copy);
    graph->infos[copy].rule = graph->infos[node].rule;
    graph->infos[copy].origin = graph->infos[node].origin;
    if (graph_extra(graph, node)->node_name.length || graph_extra(graph, node)->metadata) {
        NodeExtra *from = graph_edit_extra(graph, node), *to = graph_edit_extra(graph, copy);
        to->node_name = from->node_name;
        to->metadata = from->metadata;
        from->node_name = (Str){0};
        from->metadata = NULL;
    }
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        record(outline, value, graph_output(graph, copy, i));
        if (is_read_outside(outline, value))
            vec_push(graph->heap, &outline->results, value);
    }
}

static void close_body(Outline *outline)
{
    Graph *graph = outline->graph;
    outline->operands.count = 0;
    vec_each (result, &outline->results)
        vec_push(graph->heap, &outline->operands, intmap_get(&outline->copies, *result));
    graph_set_outputs(graph, outline->body, outline->operands.items, (uint32_t)outline->operands.count);
    graph_finish_region(graph, outline->body);
}

/* The old nodes die with their last readers. */
static void call_body(Outline *outline, OpId op, NodeId first)
{
    Graph *graph = outline->graph;
    NodeId call = graph_draft(graph, op, outline->arguments.items, (uint32_t)outline->arguments.count);
    graph_set_output_count(graph, call, (uint32_t)outline->results.count);
    graph_attach(graph, graph->infos[first].region, call, first);
    graph->infos[call].rule = SOME_RULE;
    graph->infos[call].origin = graph->infos[first].origin;
    for (uint32_t i = 0; i < outline->results.count; i++) {
        NodeId result = outline->results.items[i], output = graph_output(graph, call, i);
        graph_set_type(graph, output, graph_type(graph, result));
        graph_hand_over(graph, result, output);
        graph_replace(graph, result, output);
    }
    graph_release(graph, call);
}

RegionId group_outline(Graph *graph, OpId op, const NodeId *nodes, size_t count)
{
    Outline outline = {.graph = graph, .body = graph_add_region(graph, REGION_FUNCTION, MAIN_REGION)};
    graph_region(graph, outline.body)->function = op;
    graph_region(graph, outline.body)->name = graph->ops.ops.items[op].name;
    for (size_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < graph_arity(graph, nodes[i]); j++)
            ++*intmap_at(graph->heap, &outline.inner_uses, graph_operand(graph, nodes[i], j));
    for (size_t i = 0; i < count; i++)
        copy_node(&outline, nodes[i]);
    close_body(&outline);
    call_body(&outline, op, nodes[0]);
    intmap_free(graph->heap, &outline.copies);
    intmap_free(graph->heap, &outline.inner_uses);
    vec_free(graph->heap, &outline.arguments);
    vec_free(graph->heap, &outline.results);
    vec_free(graph->heap, &outline.operands);
    return outline.body;
}
