/* GraphProto and FunctionProto. */
#include <stdlib.h>

#include "dialects/onnx/wire.h"
#include "formats/onnx/emitter.h"
#include "graph/stale.h"

/* Initializers */

typedef struct Initializer {
    uint64_t order;
    NodeId value;
} Initializer;

typedef Vec(Initializer) Initializers;

static int compare_initializers(const void *a, const void *b)
{
    uint64_t first = ((const Initializer *)a)->order, second = ((const Initializer *)b)->order;
    return (first > second) - (first < second);
}

static void collect(Emitter *emitter, const Frame *frame, Initializers *list, NodeId value)
{
    Stored stored = emit_stored(emitter->graph, value);
    uint64_t place = UINT32_MAX;
    if (stored.source && stored.source->home && stored.source->home == frame->source)
        place = stored.source->order;
    uint64_t order = place << 32 | list->count;
    if (stored.tensor || stored.source)
        vec_push(emitter->heap, list, (Initializer){order, value});
}

/* Those of the file in its order, then the new ones. */
static Initializers emit_initializers(Emitter *emitter, const Frame *frame)
{
    Initializers list = {0};
    vec_each (input, &frame->region->inputs)
        collect(emitter, frame, &list, *input);
    graph_each_node (node, emitter->graph, frame->id)
        if (emit_is_initializer(emitter, frame, node))
            collect(emitter, frame, &list, node);
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_initializers);
    vec_each (item, &list) {
        Stored stored = emit_stored(emitter->graph, item->value);
        uint32_t field = stored.source && stored.source->is_sparse ? GRAPH_SPARSE_INITIALIZER : GRAPH_INITIALIZER;
        emit_tensor(emitter, field, stored, emitter->names[item->value]);
    }
    return list;
}

/* Inputs, outputs and other declared types */

/* Where the file said nothing, neither does the output. */
static const Type *port_type(Graph *graph, const ValueSource *source, const Type *declared, NodeId value)
{
    if (declared || (source && !source->type))
        return declared;
    return graph_type(graph, value);
}

static void emit_input(Emitter *emitter, NodeId input)
{
    const NodeExtra *extra = graph_extra(emitter->graph, input);
    const Type *type = port_type(emitter->graph, extra->value_source, extra->declared, input);
    emit_value_info(emitter, GRAPH_INPUT, extra->value_source, emitter->names[input], type);
}

static void emit_inputs(Emitter *emitter, const Frame *frame, const Initializers *initializers)
{
    const IdVec *inputs = &frame->region->inputs;
    size_t done = 0;
    for (uint32_t i = 0; frame->source && i < frame->source->input_count; i++) {
        const ValueSource *source = &frame->source->inputs[i];
        bool is_listed = source->is_initializer && source_lists_initializers(emitter->ir_version);
        NodeId value = is_listed ? strmap_get(&frame->values, source->name) : NO_NODE;
        if (value && str_equal(emitter->names[value], source->name) && emit_is_initializer(emitter, frame, value) &&
            emit_is_at_home(emitter, frame, value, source->name))
            encoder_bytes(&emitter->out, GRAPH_INPUT, source->bytes);
        else if (!source->is_initializer && done < inputs->count)
            emit_input(emitter, inputs->items[done++]);
    }
    while (done < inputs->count)
        emit_input(emitter, inputs->items[done++]);
    if (!source_lists_initializers(emitter->ir_version))
        return;
    vec_each (item, initializers) {
        Str name = emitter->names[item->value];
        if (graph_op(emitter->graph, item->value) != OP_INPUT && !emit_is_at_home(emitter, frame, item->value, name))
            emit_value_info(emitter, GRAPH_INPUT, NULL, name, graph_type(emitter->graph, item->value));
    }
}

static void emit_outputs(Emitter *emitter, const Frame *frame)
{
    Graph *graph = emitter->graph;
    NodeId result = frame->region->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++) {
        const RegionOutput *output = &frame->region->outputs[i];
        if (frame->id == MAIN_REGION && frame->source && !output->source && !output->declared)
            continue; /* it only keeps a value alive */
        const Type *type = port_type(graph, output->source, output->declared, graph_operand(graph, result, i));
        emit_value_info(emitter, GRAPH_OUTPUT, output->source, frame->results[i].name, type);
    }
}

/* ONNX's inference prefers a declared type to an initializer's own, and may then reject the nodes that read it. */
static bool is_vaguer_than_folded(const Emitter *emitter, const Frame *frame, NodeId value, Str name)
{
    return type_count(graph_extra(emitter->graph, value)->declared) < 0 && emit_is_initializer(emitter, frame, value) &&
           !emit_is_at_home(emitter, frame, value, name);
}

static bool is_stale(const Emitter *emitter, const ValueSource *source, NodeId value)
{
    return value && stale_type(emitter->graph->dims, source->type, graph_type(emitter->graph, value));
}

static void emit_read_info(Emitter *emitter, const Frame *frame, uint32_t field, const ValueSource *source)
{
    NodeId value = strmap_get(&frame->values, source->name);
    const NodeExtra *extra = graph_extra(emitter->graph, value);
    if (!source->first) {
        NodeId outer = emit_visible(frame->parent, source->name);
        if (!value && !is_stale(emitter, source, outer) && source->is_capture == (outer != NO_NODE))
            encoder_bytes(&emitter->out, field, source->bytes);
    } else if (value && extra->value_source == source->first && str_equal(emitter->names[value], source->name)) {
        if (is_vaguer_than_folded(emitter, frame, value, source->name))
            return;
        if (source != source->first && is_stale(emitter, source, value))
            return; /* only the first declaration of a value is corrected */
        if (extra->declared == source->first->type)
            encoder_bytes(&emitter->out, field, source->bytes);
        else if (extra->declared && source == source->first)
            emit_value_info(emitter, field, source, source->name, extra->declared);
    }
}

static void emit_read_infos(Emitter *emitter, const Frame *frame, uint32_t field)
{
    for (uint32_t i = 0; frame->source && i < frame->source->info_count; i++)
        emit_read_info(emitter, frame, field, &frame->source->infos[i]);
}

/* The types that graph text gives to inner values. */
static void emit_new_infos(Emitter *emitter, const Frame *frame)
{
    const Graph *graph = emitter->graph;
    IntMap outputs = {0};
    for (uint32_t i = 0; i < graph_arity(graph, frame->region->result); i++)
        *intmap_at(emitter->heap, &outputs, graph_operand(graph, frame->region->result, i)) = 1;
    graph_each_node (node, graph, frame->id) {
        for (uint32_t i = 0; graph_op(graph, node) >= OP_FIRST && i < graph_output_count(graph, node); i++) {
            NodeId value = graph_output(graph, node, i);
            const Type *declared = graph_extra(graph, value)->declared;
            if (declared && emitter->names[value].length && !intmap_get(&outputs, value))
                emit_value_info(emitter, GRAPH_VALUE_INFO, NULL, emitter->names[value], declared);
        }
    }
    intmap_free(emitter->heap, &outputs);
}

/* ONNX's inference gives an Attention of rank 3 a width of 0 unless it knows that of the values, and a runtime then
 * refuses the model. It cannot always find what a rule knew. */
static void declare_attention_widths(Emitter *emitter, const Frame *frame)
{
    Graph *graph = emitter->graph;
    graph_each_node (node, graph, frame->id) {
        if (graph_arity(graph, node) < 3 || !str_is(graph_op_of(graph, node)->name, "Attention"))
            continue;
        NodeId values = graph_operand(graph, node, 2), producer = graph_producer(graph, values);
        const Type *type = graph_type(graph, values), *declared = graph_extra(graph, values)->declared;
        if (!(graph->infos[node].rule || graph->infos[producer].rule) || graph_op(graph, producer) < OP_FIRST ||
            type_rank(type) != 3 || !dim_is_number(type->dims[2]))
            continue;
        if (type_rank(declared) == 3 && declared->dims[2] == type->dims[2])
            continue;
        type = type_tensor(&graph->arena, type->dtype, 3, (Dim[]){DIM_UNKNOWN, DIM_UNKNOWN, type->dims[2]});
        if (declared)
            graph_edit_extra(graph, values)->declared = type;
        else
            emit_value_info(emitter, GRAPH_VALUE_INFO, NULL, emitter->names[values], type);
    }
}

static bool names_what_exists(const Frame *frame, Str annotation)
{
    Field field;
    for (Wire wire = wire_of(annotation); wire_next(&wire, &field);)
        if ((field.number == ANNOTATION_TENSOR && !emit_visible(frame, field.bytes)) ||
            (field.number == ANNOTATION_PARAMETER && !emit_visible(frame, wire_find(field.bytes, ENTRY_VALUE))))
            return false;
    return true;
}

/* Only the main graph keeps alive what its annotations name, and only until it is cut or renamed. */
static void emit_unmodelled(Emitter *emitter, const Frame *frame)
{
    uint32_t modelled = FIELD_BIT(GRAPH_NODE) | FIELD_BIT(GRAPH_INITIALIZER) | FIELD_BIT(GRAPH_SPARSE_INITIALIZER) |
                        FIELD_BIT(GRAPH_INPUT) | FIELD_BIT(GRAPH_OUTPUT) | FIELD_BIT(GRAPH_VALUE_INFO);
    bool filters = frame->parent || emitter->graph->has_lost_names;
    if (filters)
        modelled |= FIELD_BIT(GRAPH_ANNOTATION);
    encoder_copy_except(&emitter->out, frame->source->bytes, modelled);
    Field field;
    for (Wire wire = wire_of(frame->source->bytes); filters && wire_next(&wire, &field);)
        if (field.number == GRAPH_ANNOTATION && field.type == WIRE_BYTES && names_what_exists(frame, field.bytes))
            encoder_bytes(&emitter->out, GRAPH_ANNOTATION, field.bytes);
}

void emit_graph(Emitter *emitter, const Frame *parent, uint32_t field, RegionId id)
{
    Frame frame;
    emit_enter(emitter, &frame, parent, id);
    OpenMessage message = encoder_open(&emitter->out, field);
    emit_nodes(emitter, &frame, GRAPH_NODE);
    if (frame.source)
        emit_unmodelled(emitter, &frame);
    else if (frame.region->name.length)
        encoder_bytes(&emitter->out, GRAPH_NAME, frame.region->name);
    else
        encoder_bytes(&emitter->out, GRAPH_NAME, str_of("graph"));
    Initializers initializers = emit_initializers(emitter, &frame);
    emit_inputs(emitter, &frame, &initializers);
    vec_free(emitter->heap, &initializers);
    emit_outputs(emitter, &frame);
    declare_attention_widths(emitter, &frame);
    if (frame.source)
        emit_read_infos(emitter, &frame, GRAPH_VALUE_INFO);
    else
        emit_new_infos(emitter, &frame);
    encoder_close(&emitter->out, message);
    emit_leave(emitter, &frame);
}

/* Functions */

static void emit_signature(Emitter *emitter, const Frame *frame)
{
    Encoder *out = &emitter->out;
    const Region *region = frame->region;
    OpSource spelling = emit_spelling(emitter, region->function);
    encoder_bytes(out, FUNCTION_NAME, spelling.type);
    if (!frame->source)
        encoder_bytes(out, FUNCTION_DOMAIN, spelling.domain);
    if (!frame->source && spelling.overload.length)
        encoder_bytes(out, FUNCTION_OVERLOAD, spelling.overload);
    vec_each (input, &region->inputs)
        encoder_bytes(out, FUNCTION_INPUT, emitter->names[*input]);
    for (uint32_t i = 0; i < graph_arity(emitter->graph, region->result); i++)
        encoder_bytes(out, FUNCTION_OUTPUT, frame->results[i].name);
    for (uint32_t i = 0; i < region->parameter_count; i++) {
        if (region->parameters[i].value.kind == VAL_NONE)
            encoder_bytes(out, FUNCTION_PARAMETER, str_of(region->parameters[i].name));
        else
            emit_attr(emitter, frame, FUNCTION_DEFAULT, region->foreign ? 0 : region->function, &region->parameters[i]);
    }
}

void emit_function(Emitter *emitter, RegionId id)
{
    uint32_t modelled = FIELD_BIT(FUNCTION_NAME) | FIELD_BIT(FUNCTION_INPUT) | FIELD_BIT(FUNCTION_OUTPUT) |
                        FIELD_BIT(FUNCTION_PARAMETER) | FIELD_BIT(FUNCTION_DEFAULT) | FIELD_BIT(FUNCTION_NODE) |
                        FIELD_BIT(FUNCTION_OPSET) | FIELD_BIT(FUNCTION_VALUE_INFO);
    Frame frame;
    emit_enter(emitter, &frame, NULL, id);
    OpenMessage message = encoder_open(&emitter->out, MODEL_FUNCTION);
    emit_signature(emitter, &frame);
    emit_nodes(emitter, &frame, FUNCTION_NODE);
    emit_function_opsets(emitter, &frame);
    if (frame.source)
        encoder_copy_except(&emitter->out, frame.source->bytes, modelled);
    emit_read_infos(emitter, &frame, FUNCTION_VALUE_INFO);
    encoder_close(&emitter->out, message);
    emit_leave(emitter, &frame);
}
