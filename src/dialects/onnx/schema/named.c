#include "dialects/onnx/schema/named.h"

enum { MAX_LISTED_ELEMENTS = 1 << 16, MAX_AXES = 1 << 10 };

static Slot slot_named(const Schema *schema, const char *name)
{
    const SchemaAttr *attr = schema_attr_named(schema, name);
    if (attr)
        return (Slot){.attr = attr};
    return (Slot){.input = schema_input_named(schema, name)};
}

Slot named_slot(const Op *op, const Schema *schema, const char *key)
{
    Slot slot = slot_named(schema, key);
    if (slot.attr || slot.input)
        return slot;
    const char *other = facts_other_name(op, key);
    return other ? slot_named(schema, other) : slot;
}

/* The operand as an attribute, in the oldest version from `since` on that has it so; else NULL. */
static const SchemaAttr *attr_form(const Op *op, const char *key, int64_t since)
{
    assert(schema_op(op));
    SchemaRun versions = schema_op(op)->versions;
    for (uint32_t i = 0; i < versions.count; i++) {
        const Schema *schema = &schema_versions[versions.first + i];
        if (schema->since < since)
            continue;
        const SchemaAttr *attr = named_slot(op, schema, key).attr;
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
    if (!tensor || tensor->count > MAX_LISTED_ELEMENTS)
        return UNKNOWN;
    return val_of_tensor(scratch, tensor);
}

/* `place` counts from 1, and is 0 for an operand that is no input. */
static NodeId slot_input(const Graph *graph, NodeId node, uint32_t place)
{
    return place ? graph_operand(graph, node, place - 1) : NO_NODE;
}

static int64_t attr_length(const Attr *attr)
{
    return attr && attr->value.kind == VAL_LIST ? (int64_t)attr->value.count : -1;
}

int64_t named_length(Graph *graph, NodeId node, const char *key)
{
    const Schema *schema = schema_of(graph, graph_op(graph, node));
    NodeId value = NO_NODE;
    if (schema)
        value = slot_input(graph, node, schema_input_named(schema, key));
    if (!value)
        return attr_length(graph_attr(graph, node, key));
    const Type *type = graph_type(graph, value);
    if (type_rank(type) == RANK_UNKNOWN || type_count(type) > MAX_LISTED_ELEMENTS)
        return -1;
    return type_count(type);
}

int32_t named_axis_rank(Graph *graph, const Op *op, NodeId input, int64_t count)
{
    if (!input)
        return RANK_UNKNOWN;
    int32_t rank = type_rank(graph_type(graph, input));
    if (rank == RANK_UNKNOWN || !(op->schema & TRAIT_ADDS_AXES))
        return rank;
    if (count < 0 || count > MAX_AXES)
        return RANK_UNKNOWN;
    return rank + (int32_t)count;
}

/* What an operand is when a node leaves it out */

/* Unknown for a negative count. */
static Val progression(Arena *scratch, int64_t count, int64_t first, int64_t step)
{
    if (count < 0)
        return UNKNOWN;
    Val *items = arena_new(scratch, Val, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        items[i] = val_int(first + i * step);
    return val_list(items, (size_t)count);
}

static const Type *input_type(Graph *graph, NodeId node, uint32_t index)
{
    NodeId input = graph_operand(graph, node, index);
    return input ? graph_type(graph, input) : NULL;
}

static int64_t input_rank(Graph *graph, NodeId node)
{
    return type_rank(input_type(graph, node, 0));
}

static const Type *weight_type(Graph *graph, NodeId node)
{
    uint32_t traits = graph_op_of(graph, node)->schema;
    if (traits & TRAIT_WEIGHT_SECOND)
        return input_type(graph, node, 1);
    if (traits & TRAIT_WEIGHT_FOURTH)
        return input_type(graph, node, 3);
    return NULL;
}

/* Negative if it is unknown. */
static int64_t spatial_rank(Graph *graph, NodeId node)
{
    int64_t count = named_length(graph, node, "kernel_shape");
    if (count >= 0)
        return count;
    return MAX(type_rank(weight_type(graph, node)), input_rank(graph, node)) - 2;
}

static Val window_pads(Graph *graph, Arena *scratch, NodeId node)
{
    const Attr *automatic = graph_attr(graph, node, "auto_pad");
    bool is_plain = !automatic || val_same(automatic->value, val_string(str_of("NOTSET"))) ||
                    val_same(automatic->value, val_string(str_of("VALID")));
    if (!is_plain || graph_attr(graph, node, "output_shape"))
        return UNKNOWN;
    return progression(scratch, 2 * spatial_rank(graph, node), 0, 0);
}

static Val kernel_shape(Graph *graph, Arena *scratch, NodeId node)
{
    const Type *weight = weight_type(graph, node);
    if (type_rank(weight) < 2)
        return UNKNOWN;
    Val *items = arena_new(scratch, Val, (size_t)weight->rank - 2);
    for (int32_t i = 2; i < weight->rank; i++)
        items[i - 2] = val_dim(weight->dims[i]);
    return val_list(items, (size_t)weight->rank - 2);
}

/* Old versions have `is_test`, and some tell a batch normalisation's mode by its outputs. */
static Val training_mode(Graph *graph, NodeId node, const Schema *schema)
{
    if (schema_attr_named(schema, "is_test")) {
        const Attr *is_test = graph_attr(graph, node, "is_test");
        if (!is_test)
            return val_int(1);
        return is_test->value.kind == VAL_INT ? val_int(!is_test->value.integer) : UNKNOWN;
    }
    bool by_outputs = schema_attr_named(schema, "momentum") && !schema_attr_named(schema, "training_mode");
    return val_int(by_outputs && graph_output_count(graph, node) > 1);
}

static Val output_count(Graph *graph, NodeId node)
{
    bool has_sizes = graph_operand(graph, node, 1) || graph_attr(graph, node, "split");
    return has_sizes ? NONE : val_int(graph_output_count(graph, node));
}

static Val stated(Arena *scratch, const SchemaAttr *attr, Val otherwise)
{
    if (!attr)
        return otherwise;
    Val value = schema_default(scratch, attr);
    if (value.kind == VAL_INT)
        return facts_integer(attr->name, value.integer);
    return value;
}

/* Whatever the node stores under `key` is ignored. `none` if there is no default, and unknown if it depends on
 * something unknown. For an operand that this version lacks, the value that would give its behaviour. */
static Val default_value(Graph *graph, Arena *scratch, NodeId node, const Schema *schema, const char *key)
{
    const Op *op = graph_op_of(graph, node);
    const SchemaAttr *attr = named_slot(op, schema, key).attr;
    switch (facts_default(op, key)) {
    case DEFAULT_SCHEMA: return stated(scratch, attr, NONE);
    case DEFAULT_LATER: return stated(scratch, attr ? attr : attr_form(op, key, schema->since), NONE);
    case DEFAULT_NONE: return NONE;
    case DEFAULT_ZERO: return val_int(0);
    case DEFAULT_ONE: return val_int(1);
    case DEFAULT_HALF: return val_stored_float(0.5, DTYPE_F32);
    case DEFAULT_LAST_SIGNAL_AXIS: return stated(scratch, attr, val_int(-2));
    case DEFAULT_ALL_AXES: return progression(scratch, input_rank(graph, node), 0, 1);
    case DEFAULT_REVERSED_AXES: return progression(scratch, input_rank(graph, node), input_rank(graph, node) - 1, -1);
    case DEFAULT_SLICE_AXES: return progression(scratch, named_length(graph, node, "starts"), 0, 1);
    case DEFAULT_SLICE_STEPS: return progression(scratch, named_length(graph, node, "starts"), 1, 0);
    case DEFAULT_WINDOW_ONES: return progression(scratch, spatial_rank(graph, node), 1, 0);
    case DEFAULT_WINDOW_ZEROS: return progression(scratch, spatial_rank(graph, node), 0, 0);
    case DEFAULT_WINDOW_PADS: return window_pads(graph, scratch, node);
    case DEFAULT_KERNEL: return kernel_shape(graph, scratch, node);
    case DEFAULT_OUTPUT_COUNT: return output_count(graph, node);
    case DEFAULT_TRAINING: return training_mode(graph, node, schema);
    }
    return NONE;
}

/* Operands */

/* A scalar or a list, whichever the operand is where it is an attribute. */
static Val input_value(Graph *graph, Arena *scratch, const Op *op, const char *key, NodeId input)
{
    Val value = named_contents(scratch, graph_constant(graph, input));
    bool is_list = value.kind == VAL_LIST;
    if (!val_is_number(value) && !(is_list && value.count == 1))
        return value;
    const SchemaAttr *form = attr_form(op, key, 0);
    if (!form || is_list == (schema_item_kind(form->kind) != form->kind))
        return value;
    if (is_list)
        return value.items[0];
    return val_list(arena_copy(scratch, &value, 1, sizeof value), 1);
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
    NodeId input = slot_input(graph, node, slot.input);
    if (operand.attr)
        operand.value = operand.attr->value;
    else if (!schema || (input && schema_port(schema->inputs, slot.input - 1)->form >= PORT_VARIADIC))
        operand.value = UNKNOWN;
    else if (input)
        operand.value = input_value(graph, scratch, op, key, input);
    else
        operand.value = default_value(graph, scratch, node, schema, key);
    if (operand.is_axis) {
        int64_t count = 1;
        if (op->schema & TRAIT_ADDS_AXES && strcmp(key, "axes") == 0)
            count = named_length(graph, node, key);
        operand.axis_rank = named_axis_rank(graph, op, graph_operand(graph, node, 0), count);
    }
    return operand;
}

static int64_t from_front(int64_t axis, int32_t rank)
{
    return axis < 0 ? axis + rank : axis;
}

static bool same_axes(Val a, Val b, int32_t rank)
{
    if (a.kind == VAL_INT && b.kind == VAL_INT)
        return from_front(a.integer, rank) == from_front(b.integer, rank);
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
    Val usual = default_value(graph, scratch, node, schema, attr->name);
    if (val_same(attr->value, usual))
        return true;
    if (!facts_is_axis(op, attr->name))
        return false;
    int32_t rank = named_axis_rank(graph, op, graph_operand(graph, node, 0), 1);
    return rank != RANK_UNKNOWN && same_axes(attr->value, usual, rank);
}
