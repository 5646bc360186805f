/* NodeProto and AttributeProto. */
#include "dialects/onnx/schema/coerce.h"
#include "formats/onnx/emitter.h"

enum { FIRST_IDENTITY_OF_SEQUENCES = 14, FIRST_IDENTITY_OF_OPTIONALS = 16 };

static void emit_item(Emitter *emitter, const Frame *frame, AttrKind kind, Val item)
{
    uint32_t field = fields_of_attribute(kind);
    switch (schema_item_kind(kind)) {
    case ATTR_FLOAT: encoder_float(&emitter->out, field, (float)val_real(item)); break;
    case ATTR_INT: encoder_integer(&emitter->out, field, item.integer); break;
    case ATTR_STRING: encoder_bytes(&emitter->out, field, val_text(item)); break;
    case ATTR_TENSOR: emit_tensor(emitter, field, emit_stored_tensor(item.tensor), (Str){0}); break;
    case ATTR_GRAPH: emit_graph(emitter, frame, field, item.id); break;
    default: emit_type(emitter, field, item.type); break;
    }
}

/* By the operator, the file or the other uses of a parameter; ATTR_UNDEFINED if none of them says. */
static AttrKind stated_kind(Emitter *emitter, const Frame *frame, OpId op, const Attr *attr)
{
    const AttrSource *source = attr->source;
    const SchemaAttr *form = schema_attr_of(emitter->graph, op, attr->name);
    if (form)
        return (AttrKind)form->kind;
    if (source)
        return source->kind;
    return emit_parameter_kind(emitter, frame, op, attr);
}

/* The value tells its kind, except that an empty list or a parameter has none, and that 1 may stand for 1.0. */
static AttrKind kind_of(Emitter *emitter, const Frame *frame, OpId op, const Attr *attr)
{
    AttrKind own = coerce_kind_of(attr->value), stated = stated_kind(emitter, frame, op, attr);
    bool is_open = attr->value.kind == VAL_PARAMETER ||
                   (attr->value.kind == VAL_LIST && !attr->value.count && schema_item_kind(stated) != stated);
    bool widens = (own == ATTR_INT && stated == ATTR_FLOAT) || (own == ATTR_INTS && stated == ATTR_FLOATS);
    return is_open || widens ? stated : own;
}

static bool is_as_read(const AttrSource *source, Val value)
{
    if (!source || !source->is_verbatim || source->value.kind != value.kind)
        return false;
    if (source->value.count == value.count && source->value.integer == value.integer)
        return true;
    return coerce_kind_of(value) == source->kind && value.kind != VAL_TENSOR && val_same(value, source->value);
}

static void emit_value(Emitter *emitter, const Frame *frame, OpId op, const Attr *attr)
{
    Val value = attr->value;
    AttrKind kind = kind_of(emitter, frame, op, attr);
    if (value.kind == VAL_PARAMETER)
        encoder_bytes(&emitter->out, ATTRIBUTE_REFERENCE, val_text(value));
    else if (!kind)
        emit_fail(emitter, "the attribute `%s` is %s that ONNX cannot store", attr->name, val_kind_name(value.kind));
    else if (value.kind != VAL_LIST)
        emit_item(emitter, frame, kind, value);
    for (uint32_t i = 0; kind && value.kind == VAL_LIST && i < value.count; i++)
        emit_item(emitter, frame, kind, value.items[i]);
    if (kind)
        encoder_integer(&emitter->out, ATTRIBUTE_KIND, kind);
}

static uint32_t value_fields(void)
{
    uint32_t fields = FIELD_BIT(ATTRIBUTE_KIND) | FIELD_BIT(ATTRIBUTE_REFERENCE);
    for (unsigned kind = ATTR_FLOAT; kind < ATTR_KIND_COUNT; kind++)
        fields |= FIELD_BIT(fields_of_attribute(kind));
    return fields;
}

void emit_attr(Emitter *emitter, const Frame *frame, uint32_t field, OpId op, const Attr *attr)
{
    Encoder *out = &emitter->out;
    const AttrSource *source = attr->value.kind == VAL_OPAQUE ? attr->value.opaque : attr->source;
    bool keeps_value = is_as_read(source, attr->value);
    if (keeps_value && (source->name == attr->name || strcmp(source->name, attr->name) == 0)) {
        encoder_bytes(out, field, source->bytes);
        return;
    }
    OpenMessage message = encoder_open(out, field);
    encoder_bytes(out, ATTRIBUTE_NAME, str_of(attr->name));
    uint32_t written = FIELD_BIT(ATTRIBUTE_NAME);
    if (!keeps_value) {
        emit_value(emitter, frame, op, attr);
        written |= value_fields();
    }
    if (source)
        encoder_copy_except(out, source->bytes, written);
    encoder_close(out, message);
}

static void emit_stored_attr(Emitter *emitter, Stored stored)
{
    AttrKind kind = ATTR_TENSOR;
    const char *name = "value";
    if (stored.source && stored.source->is_sparse) {
        kind = ATTR_SPARSE_TENSOR;
        name = "sparse_value";
    }
    OpenMessage message = encoder_open(&emitter->out, CALL_ATTRIBUTE);
    encoder_bytes(&emitter->out, ATTRIBUTE_NAME, str_of(name));
    emit_tensor(emitter, fields_of_attribute(kind), stored, (Str){0});
    encoder_integer(&emitter->out, ATTRIBUTE_KIND, kind);
    encoder_close(&emitter->out, message);
}

static void emit_attrs(Emitter *emitter, const Frame *frame, NodeId node, const NodeSource *source)
{
    const Graph *graph = emitter->graph;
    const NodeExtra *extra = graph_extra(graph, node);
    Stored stored = emit_stored(graph, node);
    if (source && source->constant)
        emit_attr(emitter, frame, CALL_ATTRIBUTE, 0, source->constant);
    else if (stored.tensor || stored.source)
        emit_stored_attr(emitter, stored);
    else if (graph_op(graph, node) < OP_FIRST)
        emit_fail(emitter, "the contents of `%.*s` are not known", STR_ARG(emitter->names[node]));
    for (uint32_t i = 0; i < extra->attr_count; i++)
        emit_attr(emitter, frame, CALL_ATTRIBUTE, graph_op(graph, node), &extra->attrs[i]);
}

static void emit_input(Emitter *emitter, NodeId value)
{
    encoder_bytes(&emitter->out, CALL_INPUT, emitter->names[graph_uncaptured(emitter->graph, value)]);
}

static void emit_outputs(Emitter *emitter, NodeId node, const NodeSource *source)
{
    uint32_t count = graph_output_count(emitter->graph, node);
    if (source && !source->output_count && !emitter->names[node].length && count == 1)
        return;
    for (uint32_t i = 0; i < count; i++)
        encoder_bytes(&emitter->out, CALL_OUTPUT, emitter->names[graph_output(emitter->graph, node, i)]);
    for (uint32_t i = count; source && i < source->output_count; i++)
        encoder_bytes(&emitter->out, CALL_OUTPUT, (Str){0});
}

static void emit_node(Emitter *emitter, Frame *frame, uint32_t field, NodeId node)
{
    const Graph *graph = emitter->graph;
    Encoder *out = &emitter->out;
    const NodeSource *source = graph_extra(graph, node)->source, *metadata = graph_extra(graph, node)->metadata;
    if (source && source->stored)
        source = NULL;
    OpId op = graph_op(graph, node);
    if (op < OP_FIRST)
        op = emitter->constant;
    OpSource spelling = emit_spelling(emitter, op);
    Str name = emit_node_name(emitter, frame, node);
    emit_note_op(emitter, frame, op, !source);

    OpenMessage message = encoder_open(out, field);
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        emit_input(emitter, graph_operand(graph, node, i));
    emit_outputs(emitter, node, source);
    if (name.data)
        encoder_bytes(out, CALL_NAME, name);
    encoder_bytes(out, CALL_OP_TYPE, spelling.type);
    emit_attrs(emitter, frame, node, source);
    if (source && source->has_more)
        encoder_copy_except(out, source->bytes, FIELD_BIT(CALL_ATTRIBUTE + 1) - 1);
    if (!source && spelling.domain.length)
        encoder_bytes(out, CALL_DOMAIN, spelling.domain);
    if (!source && spelling.overload.length)
        encoder_bytes(out, CALL_OVERLOAD, spelling.overload);
    if (!source && metadata)
        encoder_copy_only(out, metadata->bytes, FIELD_BIT(CALL_DOC) | FIELD_BIT(CALL_METADATA));
    encoder_close(out, message);
}

static bool identity_takes(const Emitter *emitter, const Type *type)
{
    if (!type)
        return true;
    switch (type->kind) {
    case TYPE_TENSOR: return true;
    case TYPE_SEQUENCE: return emitter->opset >= FIRST_IDENTITY_OF_SEQUENCES;
    case TYPE_OPTIONAL: return emitter->opset >= FIRST_IDENTITY_OF_OPTIONALS;
    default: return false;
    }
}

static void emit_identity(Emitter *emitter, const Frame *frame, uint32_t field, NodeId value, Str name)
{
    if (!identity_takes(emitter, graph_type(emitter->graph, value)))
        emit_fail(emitter, "the output `%.*s` needs an Identity, which opset %lld does not have for its type",
                  STR_ARG(name), (long long)emitter->opset);
    emit_note_op(emitter, frame, emitter->identity, true);
    /* A chain of them would give a second run something to do. */
    if (graph_op(emitter->graph, value) == emitter->identity && graph_arity(emitter->graph, value) == 1)
        value = graph_operand(emitter->graph, value, 0);
    OpenMessage message = encoder_open(&emitter->out, field);
    emit_input(emitter, value);
    encoder_bytes(&emitter->out, CALL_OUTPUT, name);
    encoder_bytes(&emitter->out, CALL_OP_TYPE, str_of("Identity"));
    encoder_close(&emitter->out, message);
}

void emit_nodes(Emitter *emitter, Frame *frame, uint32_t field)
{
    const Graph *graph = emitter->graph;
    graph_each_node (node, graph, frame->id)
        if (!emit_is_initializer(emitter, frame, node))
            emit_node(emitter, frame, field, node);
    NodeId result = frame->region->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++)
        if (frame->results[i].needs_identity)
            emit_identity(emitter, frame, field, graph_operand(graph, result, i), frame->results[i].name);
}
