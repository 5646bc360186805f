#include "dialects/onnx/schema/defaults.h"

#include "dialects/onnx/schema/named.h"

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
    if (!(traits & (TRAIT_WEIGHT_SECOND | TRAIT_WEIGHT_FOURTH)))
        return NULL;
    return input_type(graph, node, traits & TRAIT_WEIGHT_SECOND ? 1 : 3);
}

/* Negative if it is unknown. */
static int64_t spatial_rank(Graph *graph, NodeId node)
{
    int64_t count = named_length(graph, node, "kernel_shape");
    return count >= 0 ? count : MAX(type_rank(weight_type(graph, node)), input_rank(graph, node)) - 2;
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
        return !is_test ? val_int(1) : is_test->value.kind == VAL_INT ? val_int(!is_test->value.integer) : UNKNOWN;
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
    Val value = attr ? schema_default(scratch, attr) : otherwise;
    return attr && value.kind == VAL_INT ? facts_integer(attr->name, value.integer) : value;
}

Val defaults_value(Graph *graph, Arena *scratch, NodeId node, const Schema *schema, const char *key)
{
    const Op *op = graph_op_of(graph, node);
    const SchemaAttr *attr = named_slot(op, schema, key).attr;
    switch (facts_default(op, key)) {
    case DEFAULT_SCHEMA: return stated(scratch, attr, NONE);
    case DEFAULT_LATER: return stated(scratch, attr ? attr : named_attr_form(op, key, schema->since), NONE);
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
