#include "graph/clone.h"

#include "graph/blocks.h"
#include "graph/operand.h"

/* The copy of an input that the call leaves out. */
#define OMITTED UINT32_MAX

typedef struct Cloner {
    Graph *graph;
    Arena scratch;
    IntMap copies; /* from each original value */
    IntMap blocks;
    const Region *function;
    NodeId call;
    bool failed;
} Cloner;

static NodeId copy_of(const Cloner *cloner, NodeId value)
{
    NodeId copy = intmap_get(&cloner->copies, value);
    if (copy == OMITTED)
        return NO_NODE;
    return copy ? copy : value;
}

static void record(Cloner *cloner, NodeId original, NodeId copy)
{
    *intmap_at(cloner->graph->heap, &cloner->copies, original) = copy;
}

static NodeId *copied_operands(Cloner *cloner, NodeId node)
{
    NodeId *operands = arena_new(&cloner->scratch, NodeId, graph_arity(cloner->graph, node));
    for (uint32_t i = 0; i < graph_arity(cloner->graph, node); i++)
        operands[i] = copy_of(cloner, graph_operand(cloner->graph, node, i));
    return operands;
}

static Val argument_for(const Cloner *cloner, Str parameter)
{
    for (uint32_t i = 0; i < cloner->function->parameter_count; i++) {
        const Attr *declared = &cloner->function->parameters[i];
        if (str_is(parameter, declared->name)) {
            const Attr *given = graph_attr(cloner->graph, cloner->call, declared->name);
            return given ? given->value : declared->value;
        }
    }
    return NONE;
}

static RegionId copy_region(Cloner *cloner, RegionId original);

static Val copy_value(Cloner *cloner, Val value)
{
    if (value.kind == VAL_REGION)
        return val_id(VAL_REGION, copy_region(cloner, value.id));
    if (value.kind == VAL_BLOCK && intmap_get(&cloner->blocks, value.id))
        return val_id(VAL_BLOCK, intmap_get(&cloner->blocks, value.id));
    if (value.kind != VAL_LIST || (val_first(value).kind != VAL_REGION && val_first(value).kind != VAL_BLOCK))
        return value;
    Val *items = arena_new(&cloner->graph->arena, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        items[i] = copy_value(cloner, value.items[i]);
    return val_list(items, value.count);
}

/* The node's attributes, with nested graphs copied and parameters filled in. */
static Attr *copy_attrs(Cloner *cloner, NodeId node, bool *has_parameters)
{
    const NodeExtra *extra = graph_extra(cloner->graph, node);
    Attr *attrs = arena_copy(&cloner->graph->arena, extra->attrs, extra->attr_count, sizeof(Attr));
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        if (attrs[i].value.kind == VAL_PARAMETER && cloner->call) {
            attrs[i] = (Attr){attrs[i].name, argument_for(cloner, val_text(attrs[i].value)), NULL};
            *has_parameters = true;
        } else {
            attrs[i].value = copy_value(cloner, attrs[i].value);
        }
    }
    return attrs;
}

/* Builds a node anew, so that the dialect sees the values that its parameters now have. */
static NodeId rebuild(Cloner *cloner, NodeId draft)
{
    Graph *graph = cloner->graph;
    Val *inputs = arena_new(&cloner->scratch, Val, graph_arity(graph, draft));
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++)
        inputs[i] = val_node(graph_operand(graph, draft, i));
    const NodeExtra *extra = graph_extra(graph, draft);
    NodeSpec spec = {
        graph_op(graph, draft),           inputs,         graph_arity(graph, draft), extra->attrs, extra->attr_count,
        graph_output_count(graph, draft), .lenient = true};
    const char *why;
    NodeId built = operand_build(graph, &cloner->scratch, &spec, &why);
    if (!built) {
        cloner->failed = true;
        return draft;
    }
    graph_release(graph, draft);
    return built;
}

/* An anonymous size may differ between two copies of a body. */
static const Type *copied_type(Graph *graph, NodeId value)
{
    return type_forget(&graph->arena, graph->dims, graph->infos[value].type, FORGET_ANONYMOUS);
}

static NodeId copy_node(Cloner *cloner, NodeId node)
{
    Graph *graph = cloner->graph;
    NodeId draft;
    if (graph_op(graph, node) == OP_CONST) {
        draft = graph_draft_constant(graph, tensor_retain(graph_constant(graph, node)));
    } else {
        cloner->failed |= graph_op(graph, node) == OP_OPAQUE;
        draft = graph_draft_like(graph, node, copied_operands(cloner, node), graph_arity(graph, node));
        bool has_parameters = false;
        if (graph_has(graph, node, cloner->call || cloner->blocks.count ? NODE_ATTRS : NODE_REGIONS))
            graph_set_attrs(graph, draft, copy_attrs(cloner, node, &has_parameters),
                            graph_extra(graph, node)->attr_count);
        if (has_parameters)
            draft = rebuild(cloner, draft);
    }
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        record(cloner, graph_output(graph, node, i), graph_output(graph, draft, i));
        if (!graph->infos[graph_output(graph, draft, i)].type)
            graph_set_type(graph, graph_output(graph, draft, i), copied_type(graph, graph_output(graph, node, i)));
    }
    const NodeExtra *extra = graph_extra(graph, node);
    if (graph->is_ir)
        graph->infos[draft].type = graph->infos[node].type; /* a constant's may have a spelling */
    if ((graph_op(graph, draft) >= OP_FIRST || graph->is_ir) && (extra->node_name.length || extra->metadata)) {
        graph_edit_extra(graph, draft)->node_name = extra->node_name;
        graph_edit_extra(graph, draft)->metadata = extra->metadata;
    }
    if (graph_op(graph, draft) >= OP_FIRST && graph->dialect && graph->dialect->infer)
        graph->dialect->infer(graph, draft);
    return draft;
}

/* A branch may name a block that comes later. */
static void declare_blocks(Cloner *cloner, RegionId original, RegionId copy)
{
    Graph *graph = cloner->graph;
    for (BlockId block = blocks_first(graph, original); block; block = blocks_at(graph, block)->next) {
        BlockId twin = blocks_declare(graph, copy);
        blocks_at(graph, twin)->rank = blocks_at(graph, block)->rank;
        *intmap_at(graph->heap, &cloner->blocks, block) = twin;
    }
}

static NodeId append_copy(Cloner *cloner, RegionId region, NodeId node)
{
    Graph *graph = cloner->graph;
    OpId op = graph_op(graph, node);
    if (op != OP_BLOCK && op != OP_ARGUMENT)
        return graph_append(graph, region, copy_node(cloner, node));
    BlockId block = intmap_get(&cloner->blocks, blocks_named_by(graph, node));
    NodeId copy = op == OP_BLOCK ? blocks_start(graph, block) : blocks_add_argument(graph, block);
    graph_set_type(graph, copy, graph_type(graph, node));
    *graph_edit_extra(graph, copy) = *graph_extra(graph, node);
    record(cloner, node, copy);
    return copy;
}

static RegionId copy_region(Cloner *cloner, RegionId original)
{
    Graph *graph = cloner->graph;
    const Region *from = graph_region(graph, original);
    RegionId id = graph_add_region(graph, REGION_NESTED, from->parent);
    Region *to = graph_region(graph, id);
    to->name = from->name;
    to->source = from->source;
    vec_each (input, &from->inputs) {
        NodeId copy = graph_add_input(graph, id);
        graph_set_name(graph, copy, graph_name(graph, *input));
        graph_set_type(graph, copy, copied_type(graph, *input));
        *graph_edit_extra(graph, copy) = *graph_extra(graph, *input);
        record(cloner, *input, copy);
    }
    vec_each (capture, &from->captures)
        record(cloner, *capture, graph_add_capture(graph, id, copy_of(cloner, graph_operand(graph, *capture, 0))));
    declare_blocks(cloner, original, id);
    graph_each_node (node, graph, original) {
        NodeId copy = append_copy(cloner, id, node);
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
            graph_set_name(graph, graph_output(graph, copy, i), graph_name(graph, graph_output(graph, node, i)));
    }
    uint32_t count = graph_arity(graph, from->result);
    graph_set_outputs(graph, id, copied_operands(cloner, from->result), count);
    memcpy(to->outputs, from->outputs, count * sizeof *to->outputs);
    blocks_analyse(graph, id);
    graph_finish_region(graph, id);
    return id;
}

static bool finish(Cloner *cloner)
{
    intmap_free(cloner->graph->heap, &cloner->copies);
    intmap_free(cloner->graph->heap, &cloner->blocks);
    arena_free(&cloner->scratch);
    return !cloner->failed;
}

bool clone_body(Graph *graph, RegionId region, NodeId call, const NodeId *arguments, IdVec *held, IdVec *outputs)
{
    const Region *body = graph_region(graph, region);
    Cloner cloner = {graph, {.heap = graph->heap}, .function = body, .call = call};
    for (size_t i = 0; i < body->inputs.count; i++)
        record(&cloner, body->inputs.items[i], arguments[i] ? arguments[i] : OMITTED);
    vec_each (capture, &body->captures)
        record(&cloner, *capture, graph_operand(graph, *capture, 0));
    graph_each_node (node, graph, region) {
        NodeId copy = copy_node(&cloner, node);
        vec_push(graph->heap, held, copy);
    }
    for (uint32_t i = 0; i < graph_arity(graph, body->result); i++) {
        vec_push(graph->heap, outputs, copy_of(&cloner, graph_operand(graph, body->result, i)));
        cloner.failed |= !vec_last(outputs);
    }
    return finish(&cloner);
}

static bool is_owned(Graph *graph, RegionId region, void *node)
{
    return graph_region(graph, region)->owner == *(NodeId *)node;
}

void clone_nested(Graph *graph, NodeId draft)
{
    if (graph_each_nested(graph, draft, is_owned, &draft))
        return;
    Cloner cloner = {.graph = graph, .scratch = {.heap = graph->heap}};
    const NodeExtra *extra = graph_extra(graph, draft);
    Attr *attrs = arena_copy(&graph->arena, extra->attrs, extra->attr_count, sizeof(Attr));
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        Val given = attrs[i].value;
        if (given.kind == VAL_REGION && is_owned(graph, given.id, &draft))
            continue;
        attrs[i].value = copy_value(&cloner, given);
        if (given.kind == VAL_REGION)
            graph_region(graph, attrs[i].value.id)->original = given.id;
        for (uint32_t j = 0; given.kind == VAL_LIST && j < given.count && given.items[j].kind == VAL_REGION; j++)
            graph_region(graph, attrs[i].value.items[j].id)->original = given.items[j].id;
    }
    graph_set_attrs(graph, draft, attrs, extra->attr_count);
    finish(&cloner);
}
