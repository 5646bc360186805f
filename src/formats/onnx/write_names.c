/* Gives each value a name that no other value in its graph, or in one around it, has. Inputs choose first, then
 * outputs, then the values that have a name already. */
#include "formats/onnx/emitter.h"

NodeId emit_visible(const Frame *frame, Str name)
{
    NodeId value = NO_NODE;
    for (; frame && !value; frame = frame->parent)
        value = strmap_get(&frame->values, name);
    return value;
}

static bool claim(Emitter *emitter, Frame *frame, Str name, NodeId value)
{
    if (!name.length || (!emitter->keeps_shadows && emit_visible(frame->parent, name)))
        return false;
    uint32_t *owner = strmap_at(emitter->heap, &frame->values, name);
    if (*owner)
        return false;
    *owner = value;
    return true;
}

static Str numbered(Emitter *emitter, Str stem)
{
    char digits[12];
    size_t count = 0;
    for (uint32_t rest = ++emitter->fresh_names; rest; rest /= 10)
        digits[sizeof digits - ++count] = (char)('0' + rest % 10);
    digits[sizeof digits - ++count] = '_';
    char *name = arena_new(&emitter->arena, char, stem.length + count);
    if (stem.length)
        memcpy(name, stem.data, stem.length);
    memcpy(name + stem.length, digits + sizeof digits - count, count);
    return (Str){name, stem.length + count};
}

/* `wanted` if it is free, else something like it. */
static Str claim_like(Emitter *emitter, Frame *frame, Str wanted, NodeId value)
{
    Str name = wanted;
    while (!claim(emitter, frame, name, value))
        name = numbered(emitter, wanted);
    return name;
}

static bool is_read(Emitter *emitter, NodeId value)
{
    const Graph *graph = emitter->graph;
    if (!emitter->is_read) {
        emitter->is_read = arena_new(&emitter->arena, bool, graph->node_count);
        for (NodeId node = 1; node < graph->node_count; node++)
            for (uint32_t i = 0; graph_has(graph, node, NODE_ATTACHED) && i < graph_arity(graph, node); i++)
                emitter->is_read[graph_operand(graph, node, i)] |= graph_op(graph, node) != OP_OUTPUT;
    }
    return emitter->is_read[value];
}

/* Whether the result can stay as the file had it: the name of an input, of an earlier result or of an outer value. */
static bool is_passed_through(const Emitter *emitter, const Frame *frame, const RegionOutput *output, NodeId value)
{
    const ValueSource *source = output->source;
    if (!output->name.length || (!source && frame->id != MAIN_REGION))
        return false;
    if (graph_op(emitter->graph, value) != OP_CAPTURE || !source || !source->is_capture)
        return strmap_get(&frame->values, output->name) == value;
    return str_equal(emitter->names[graph_uncaptured(emitter->graph, value)], output->name);
}

static bool can_take_name(const Emitter *emitter, const Frame *frame, NodeId value, Str name)
{
    if (emitter->names[value].length || graph_op(emitter->graph, value) == OP_CAPTURE)
        return false;
    if (emit_is_vague_output(emitter, frame, value) && emit_is_initializer(emitter, frame, value))
        return false;
    /* It would give the graph an input of the same name. */
    bool is_listed = source_lists_initializers(emitter->ir_version) && emit_is_initializer(emitter, frame, value);
    return !is_listed || emit_is_at_home(emitter, frame, value, name);
}

static Result name_result(Emitter *emitter, Frame *frame, const RegionOutput *output, NodeId value)
{
    if (is_passed_through(emitter, frame, output, value))
        return (Result){output->name, false};
    Str wanted = output->name.length ? output->name : graph_name(emitter->graph, value);
    Result result = {.needs_identity = !can_take_name(emitter, frame, value, wanted)};
    result.name = claim_like(emitter, frame, wanted, value);
    if (frame->id == MAIN_REGION && output->name.length && !str_equal(result.name, wanted))
        emit_fail(emitter, "the output `%.*s` has the name of another value", STR_ARG(wanted));
    if (!result.needs_identity)
        emitter->names[value] = result.name;
    return result;
}

static void name_values(Emitter *emitter, Frame *frame)
{
    const Graph *graph = emitter->graph;
    IdVec nameless = {0};
    graph_each_node (node, graph, frame->id) {
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
            NodeId value = graph_output(graph, node, i);
            if (emitter->names[value].length)
                continue;
            if (claim(emitter, frame, graph_name(graph, value), value))
                emitter->names[value] = graph_name(graph, value);
            else if (!graph_extra(graph, value)->omitted || is_read(emitter, value))
                vec_push(emitter->heap, &nameless, value);
        }
    }
    vec_each (value, &nameless)
        emitter->names[*value] = claim_like(emitter, frame, graph_name(graph, *value), *value);
    vec_free(emitter->heap, &nameless);
}

void emit_enter(Emitter *emitter, Frame *frame, const Frame *parent, RegionId id)
{
    const Graph *graph = emitter->graph;
    const Region *region = graph_region(graph, id);
    *frame = (Frame){parent, id, region, region->source,
                     .in_function = region->kind == REGION_FUNCTION || (parent && parent->in_function)};
    vec_each (input, &region->inputs)
        emitter->names[*input] = claim_like(emitter, frame, graph_name(graph, *input), *input);
    uint32_t count = graph_arity(graph, region->result);
    frame->results = arena_new(&emitter->arena, Result, count);
    for (uint32_t i = 0; i < count; i++) {
        NodeId value = graph_operand(graph, region->result, i);
        if (value)
            frame->results[i] = name_result(emitter, frame, &region->outputs[i], value);
        else
            emit_fail(emitter, "output %u of a graph has no value", i + 1);
    }
    name_values(emitter, frame);
}

void emit_leave(Emitter *emitter, Frame *frame)
{
    strmap_free(emitter->heap, &frame->values);
    strmap_free(emitter->heap, &frame->node_names);
}

static bool has_own_name(const Graph *graph, NodeId node)
{
    const NodeExtra *extra = graph_extra(graph, node);
    const NodeSource *source = extra->source;
    return source && source->node == node && str_equal(source->name, extra->node_name);
}

Str emit_node_name(Emitter *emitter, Frame *frame, NodeId node)
{
    const Graph *graph = emitter->graph;
    Str wanted = graph_extra(graph, node)->node_name, name = wanted;
    if (has_own_name(graph, node))
        return wanted;
    if (!wanted.length)
        return (Str){0};
    if (!frame->node_names.entries.count)
        graph_each_node (other, graph, frame->id)
            if (graph_extra(graph, other)->node_name.length && has_own_name(graph, other))
                *strmap_at(emitter->heap, &frame->node_names, graph_extra(graph, other)->node_name) = other;
    while (strmap_get(&frame->node_names, name))
        name = numbered(emitter, wanted);
    *strmap_at(emitter->heap, &frame->node_names, name) = node;
    return name;
}
