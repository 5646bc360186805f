#include "dialects/onnx/schema/named.h"

#include "dialects/onnx/schema/defaults.h"

enum { MAX_LISTED_ELEMENTS = 1 << 16, MAX_AXES = 1 << 10 };

static Slot slot_named(const Schema *schema, const char *name)
{
    const SchemaAttr *attr = schema_attr_named(schema, name);
    return (Slot){attr, attr ? 0 : schema_input_named(schema, name)};
}

Slot named_slot(const Op *op, const Schema *schema, const char *key)
{
    Slot slot = slot_named(schema, key);
    const char *other = slot.attr || slot.input ? NULL : facts_other_name(op, key);
    return other ? slot_named(schema, other) : slot;
}

const SchemaAttr *named_attr_form(const Op *op, const char *key, int64_t since)
{
    SchemaRun versions = schema_op(op)->versions;
    for (uint32_t i = 0; i < versions.count; i++) {
        const Schema *schema = &schema_versions[versions.first + i];
        const SchemaAttr *attr = schema->since >= since ? named_slot(op, schema, key).attr : NULL;
        if (attr)
            return attr;
    }
    return NULL;
}

bool named_exists(const Op *op, const char *key)
{
    SchemaRun versions = schema_op(op)->versions;
    for (uint32_t i = versions.count; i-- > 0;) {
        Slot slot = slot_named(&schema_versions[versions.first + i], key);
        if (slot.attr || slot.input)
            return true;
    }
    return false;
}

Val named_contents(Arena *scratch, const Tensor *tensor)
{
    return tensor && tensor->count <= MAX_LISTED_ELEMENTS ? val_of_tensor(scratch, tensor) : UNKNOWN;
}

static int64_t attr_length(const Attr *attr)
{
    return attr && attr->value.kind == VAL_LIST ? (int64_t)attr->value.count : -1;
}

int64_t named_length(Graph *graph, NodeId node, const char *key)
{
    const Schema *schema = schema_of(graph, graph_op(graph, node));
    uint32_t input = schema ? schema_input_named(schema, key) : 0;
    NodeId value = input ? graph_operand(graph, node, input - 1) : NO_NODE;
    if (!value)
        return attr_length(graph_attr(graph, node, key));
    const Type *type = graph_type(graph, value);
    int64_t count = type_rank(type) == RANK_UNKNOWN ? -1 : type_count(type);
    return count <= MAX_LISTED_ELEMENTS ? count : -1;
}

int32_t named_axis_rank(Graph *graph, const Op *op, NodeId input, int64_t count)
{
    int32_t rank = input ? type_rank(graph_type(graph, input)) : RANK_UNKNOWN;
    if (rank == RANK_UNKNOWN || !(op->schema & TRAIT_ADDS_AXES))
        return rank;
    return count < 0 || count > MAX_AXES ? RANK_UNKNOWN : rank + (int32_t)count;
}

/* A scalar or a list, whichever the operand is where it is an attribute. */
static Val input_value(Graph *graph, Arena *scratch, const Op *op, const char *key, NodeId input)
{
    Val value = named_contents(scratch, graph_constant(graph, input));
    bool is_list = value.kind == VAL_LIST;
    const SchemaAttr *form = (is_list ? value.count == 1 : val_is_number(value)) ? named_attr_form(op, key, 0) : NULL;
    if (!form || is_list == (schema_item_kind(form->kind) != form->kind))
        return value;
    return is_list ? value.items[0] : val_list(arena_copy(scratch, &value, 1, sizeof value), 1);
}

Operand named_operand(Graph *graph, Arena *scratch, NodeId node, const char *key)
{
    const Op *op = graph_op_of(graph, node);
    const Schema *schema = schema_of(graph, graph_op(graph, node));
    Slot slot = schema ? named_slot(op, schema, key) : (Slot){0};
    Operand operand = {.attr = graph_attr(graph, node, slot.attr ? slot.attr->name : key),
                       .input = slot.input,
                       .is_axis = schema && facts_is_axis(op, key),
                       .axis_rank = RANK_UNKNOWN};
    NodeId input = slot.input ? graph_operand(graph, node, slot.input - 1) : NO_NODE;
    if (operand.attr)
        operand.value = operand.attr->value;
    else if (!schema || (input && schema_port(schema->inputs, slot.input - 1)->form >= PORT_VARIADIC))
        operand.value = UNKNOWN;
    else if (input)
        operand.value = input_value(graph, scratch, op, key, input);
    else
        operand.value = defaults_value(graph, scratch, node, schema, key);
    if (operand.is_axis) {
        int64_t count = op->schema & TRAIT_ADDS_AXES && strcmp(key, "axes") == 0 ? named_length(graph, node, key) : 1;
        operand.axis_rank = named_axis_rank(graph, op, graph_operand(graph, node, 0), count);
    }
    return operand;
}

static bool same_axes(Val a, Val b, int32_t rank)
{
    if (a.kind == VAL_INT && b.kind == VAL_INT)
        return (a.integer < 0 ? a.integer + rank : a.integer) == (b.integer < 0 ? b.integer + rank : b.integer);
    if (a.kind != VAL_LIST || b.kind != VAL_LIST || a.count != b.count)
        return false;
    for (uint32_t i = 0; i < a.count; i++)
        if (!same_axes(a.items[i], b.items[i], rank))
            return false;
    return true;
}

bool named_at_default(Graph *graph, Arena *scratch, NodeId node, const Attr *attr)
{
    const Op *op = graph_op_of(graph, node);
    const Schema *schema = schema_of(graph, graph_op(graph, node));
    if (!schema)
        return false;
    Val usual = defaults_value(graph, scratch, node, schema, attr->name);
    if (val_same(attr->value, usual))
        return true;
    if (!facts_is_axis(op, attr->name))
        return false;
    int32_t rank = named_axis_rank(graph, op, graph_operand(graph, node, 0), 1);
    return rank != RANK_UNKNOWN && same_axes(attr->value, usual, rank);
}
