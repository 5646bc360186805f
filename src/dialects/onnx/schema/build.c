/* Puts each operand where this version keeps it. */
#include "dialects/onnx/schema/build.h"

#include <stdlib.h>

#include "dialects/onnx/schema/coerce.h"
#include "graph/operand.h"

enum { FIRST_WITH_NEGATIVE_AXES = 11, MAX_OUTPUTS = 1 << 20 };

static Attr *find_attr(Attr *attrs, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(attrs[i].name, name) == 0)
            return &attrs[i];
    return NULL;
}

static Attr *placed_attr(const Builder *builder, const char *name)
{
    return find_attr(builder->attrs, builder->attr_count, name);
}

static void remove_attr(Builder *builder, Attr *attr)
{
    assert(attr >= builder->attrs && attr < builder->attrs + builder->attr_count);
    size_t after = (size_t)(builder->attrs + --builder->attr_count - attr);
    memmove(attr, attr + 1, after * sizeof *attr);
}

static bool refuse_value(Builder *builder, const char *name, Val value)
{
    if (value.kind == VAL_NODE && !graph_constant(builder->graph, value.id))
        return build_refuse(builder, "`%s` must be a constant at opset %d", name, (int)builder->version);
    if (!val_is_known(value))
        return build_refuse(builder, "the value of `%s` is not known", name);
    return build_refuse(builder, "`%s` cannot be %s", name, val_kind_name(value.kind));
}

static bool place_attr(Builder *builder, const SchemaAttr *form, const Attr *given)
{
    Val value = coerce_attr(builder->graph, builder->scratch, given->value, form->kind, form->name);
    if (value.kind == VAL_UNKNOWN)
        return refuse_value(builder, given->name, given->value);
    /* What `..attrs` copied gives way to the same operand under its other name. */
    Attr *attr = placed_attr(builder, form->name);
    if (attr && given->source)
        return true;
    if (!attr)
        attr = &builder->attrs[builder->attr_count++];
    *attr = (Attr){form->name, value, given->source};
    return true;
}

static bool place_input(Builder *builder, uint32_t index, const Attr *given)
{
    if (builder->inputs[index].kind != VAL_NONE)
        return build_refuse(builder, "`%s` is given twice", given->name);
    builder->inputs[index] = given->value;
    builder->input_count = MAX(builder->input_count, index + 1);
    return true;
}

static bool place_named(Builder *builder, const Attr *given)
{
    if (given->value.kind == VAL_NONE)
        return true;
    Slot slot = named_slot(builder->op, builder->schema, given->name);
    if (slot.attr)
        return place_attr(builder, slot.attr, given);
    if (slot.input)
        return place_input(builder, slot.input - 1, given);
    Attr *lacking = &builder->lacking[builder->lacking_count++];
    *lacking = *given;
    if (given->value.kind == VAL_NODE)
        lacking->value = named_contents(builder->scratch, graph_constant(builder->graph, given->value.id));
    return true;
}

/* More inputs than this version takes are read as those of the newest, which names them. */
static bool place_positional(Builder *builder, uint32_t count)
{
    const Schema *newest = schema_newest(schema_op(builder->op));
    bool by_name = count && !schema_port(builder->schema->inputs, count - 1) && count <= newest->inputs.count;
    builder->input_count = by_name ? 1 : count;
    for (uint32_t i = 0; i < count; i++) {
        Val input = builder->spec->inputs[i];
        if (!by_name || i == 0)
            builder->inputs[i] = input;
        else if (!place_named(builder, &(Attr){schema_port(newest->inputs, i)->name, input, NULL}))
            return false;
    }
    return true;
}

static bool place_operands(Builder *builder)
{
    const NodeSpec *spec = builder->spec;
    uint32_t count = spec->input_count;
    while (count && spec->inputs[count - 1].kind == VAL_NONE)
        count--;
    size_t max_named = spec->attr_count + MIN(count, SCHEMA_MAX_PORTS) + 1;
    builder->inputs = arena_new(builder->scratch, Val, MAX(count, builder->schema->inputs.count));
    builder->attrs = arena_new(builder->scratch, Attr, 2 * max_named);
    builder->lacking = builder->attrs + max_named;
    if (!place_positional(builder, count))
        return false;
    for (uint32_t i = 0; i < spec->attr_count; i++)
        if (!place_named(builder, &spec->attrs[i]))
            return false;
    return true;
}

static int compare_axes(const void *a, const void *b)
{
    int64_t first = ((const Val *)a)->integer, second = ((const Val *)b)->integer;
    return (first > second) - (first < second);
}

/* Squeeze's are sorted too: at these opsets, ONNX's own inference is wrong for any other order. */
static bool make_axes_positive(Builder *builder, Val *axes)
{
    if (axes->kind == VAL_NODE || axes->kind == VAL_TENSOR)
        return true;
    bool is_list = axes->kind == VAL_LIST;
    uint32_t count = 1;
    Val *items = axes;
    if (is_list) {
        count = axes->count;
        items = arena_copy(builder->scratch, axes->items, count, sizeof(Val));
    }
    NodeId input = builder->inputs[0].kind == VAL_NODE ? builder->inputs[0].id : NO_NODE;
    for (uint32_t i = 0; i < count; i++) {
        if (items[i].kind != VAL_INT || items[i].integer >= 0)
            continue;
        int32_t rank = named_axis_rank(builder->graph, builder->op, input, count);
        if (rank == RANK_UNKNOWN || items[i].integer < -rank)
            return build_refuse(builder, "opset %d has no negative axes, and the rank is not known",
                                (int)builder->version);
        items[i].integer += rank;
    }
    if (count > 1 && str_is(builder->op->name, "Squeeze"))
        qsort(items, count, sizeof *items, compare_axes);
    if (is_list)
        axes->items = items;
    return true;
}

static bool avoid_negative_axes(Builder *builder)
{
    if (builder->version >= FIRST_WITH_NEGATIVE_AXES || schema_op(builder->op)->domain ||
        builder->op->schema & TRAIT_NEGATIVE_AXES || !builder->input_count)
        return true;
    for (uint32_t i = 0; i < builder->attr_count; i++)
        if (facts_is_axis(builder->op, builder->attrs[i].name) &&
            !make_axes_positive(builder, &builder->attrs[i].value))
            return false;
    uint32_t input = schema_input_named(builder->schema, "axes");
    return !input || make_axes_positive(builder, &builder->inputs[input - 1]);
}

/* `pads` reads as zeros under `auto_pad`, but a node may not have both. */
static bool avoid_double_padding(Builder *builder)
{
    const Attr *automatic = placed_attr(builder, "auto_pad");
    Attr *pads = placed_attr(builder, "pads");
    if (!automatic || !pads || val_same(automatic->value, val_string(str_of("NOTSET"))))
        return true;
    bool is_zero = pads->value.kind == VAL_LIST;
    for (uint32_t i = 0; is_zero && i < pads->value.count; i++)
        is_zero = pads->value.items[i].integer == 0;
    if (!is_zero)
        return build_refuse(builder, "`pads` cannot go with `auto_pad`");
    remove_attr(builder, pads);
    return true;
}

/* Negative if nothing says how many. */
static int64_t split_count(Builder *builder, bool *has_sizes)
{
    const Attr *listed = placed_attr(builder, "split");
    Val sizes = NONE;
    if (listed)
        sizes = listed->value;
    else if (builder->input_count > 1)
        sizes = builder->inputs[1];
    *has_sizes = sizes.kind != VAL_NONE;
    switch (sizes.kind) {
    case VAL_NONE: break;
    case VAL_INT: return 1;
    case VAL_LIST: return sizes.count;
    case VAL_TENSOR: return (int64_t)sizes.tensor->count;
    case VAL_NODE: return type_count(graph_type(builder->graph, sizes.id));
    default: return -1;
    }
    const Attr *stated = placed_attr(builder, "num_outputs");
    if (!stated)
        stated = find_attr(builder->lacking, builder->lacking_count, "num_outputs");
    return stated && stated->value.kind == VAL_INT ? stated->value.integer : -1;
}

/* From opset 18 a Split has either its sizes or `num_outputs`. 0 for a refusal. */
static uint32_t settle_split(Builder *builder)
{
    bool has_sizes;
    int64_t count = split_count(builder, &has_sizes), wanted = builder->spec->output_count;
    if (count < 0 || (builder->spec->lenient && wanted > count))
        count = wanted;
    if (count < MAX(wanted, 1) || count > MAX_OUTPUTS)
        return build_refuse(builder, "the number of outputs is not known, or does not fit");
    const SchemaAttr *form = schema_attr_named(builder->schema, "num_outputs");
    Attr *stated = placed_attr(builder, "num_outputs");
    if (has_sizes && stated)
        remove_attr(builder, stated);
    else if (!has_sizes && !stated && form)
        builder->attrs[builder->attr_count++] = (Attr){form->name, val_int(count), NULL};
    return (uint32_t)count;
}

/* 0 for a refusal. */
static uint32_t settle_outputs(Builder *builder)
{
    if (builder->op->schema & TRAIT_SPLIT)
        return settle_split(builder);
    uint32_t count = MAX(builder->spec->output_count, MAX(builder->schema->min_outputs, 1));
    for (uint32_t i = 0; builder->schema->max_outputs == SCHEMA_ANY_COUNT && i < builder->attr_count; i++) {
        Val value = builder->attrs[i].value;
        if (value.kind != VAL_REGION)
            continue;
        uint32_t results = graph_arity(builder->graph, graph_region(builder->graph, value.id)->result);
        if (builder->op->schema & TRAIT_LOOP && results) /* the first is the condition */
            results--;
        count = MAX(count, results);
    }
    return count;
}

static void store_attrs(Builder *builder, NodeId draft)
{
    Arena *arena = &builder->graph->arena;
    if (!builder->attr_count)
        return;
    Attr *attrs = arena_copy(arena, builder->attrs, builder->attr_count, sizeof(Attr));
    for (uint32_t i = 0; i < builder->attr_count; i++)
        attrs[i].value = val_copy(arena, attrs[i].value);
    graph_set_attrs(builder->graph, draft, attrs, builder->attr_count);
}

/* Drops what this version lacks but does anyway. Graph text keeps the rest, and a rule is refused. */
static bool settle_lacking(Builder *builder, NodeId draft)
{
    uint32_t stored = builder->attr_count;
    for (uint32_t i = 0; i < builder->lacking_count; i++) {
        Attr attr = builder->lacking[i];
        if (named_at_default(builder->graph, builder->scratch, draft, &attr))
            continue;
        if (!builder->spec->lenient || attr.value.kind == VAL_UNKNOWN)
            return build_refuse(builder, "`%s` has no `%s` at opset %d", builder->op->name.data, attr.name,
                                (int)builder->version);
        attr.name = arena_str(&builder->graph->arena, str_of(attr.name)).data;
        builder->attrs[builder->attr_count++] = attr;
    }
    if (builder->attr_count > stored)
        store_attrs(builder, draft);
    return true;
}

static NodeId make_draft(Builder *builder, uint32_t output_count)
{
    Graph *graph = builder->graph;
    NodeId *operands = arena_new(builder->scratch, NodeId, builder->input_count), draft = NO_NODE;
    if (build_operands(builder, operands))
        draft = graph_draft(graph, builder->spec->op, operands, builder->input_count);
    for (uint32_t i = 0; i < builder->input_count; i++)
        graph_release(graph, operands[i]);
    if (!draft)
        return NO_NODE;
    graph_set_output_count(graph, draft, output_count);
    store_attrs(builder, draft);
    if (settle_lacking(builder, draft) && (builder->spec->lenient || build_check(builder, draft)))
        return draft;
    graph_release(graph, draft);
    return NO_NODE;
}

static NodeId build_constant(Graph *graph, const NodeSpec *spec)
{
    const Attr *only = NULL;
    for (uint32_t i = 0; i < spec->attr_count; i++) {
        if (spec->attrs[i].value.kind == VAL_NONE)
            continue;
        if (only)
            return NO_NODE;
        only = &spec->attrs[i];
    }
    if (!only || spec->input_count)
        return NO_NODE;
    Tensor *tensor = coerce_constant(graph, only);
    return tensor ? graph_draft_constant(graph, tensor) : NO_NODE;
}

/* Takes over the draft, which may be NO_NODE, and gives it back unless a file could not hold one of its attributes. */
static NodeId if_storable(Builder *builder, NodeId draft)
{
    const NodeExtra *extra = graph_extra(builder->graph, draft);
    for (uint32_t i = 0; !builder->spec->lenient && i < extra->attr_count; i++) {
        const Attr *attr = &extra->attrs[i];
        if (attr->source || attr->value.kind == VAL_PARAMETER || attr->value.kind == VAL_OPAQUE ||
            coerce_kind_of(attr->value))
            continue;
        build_refuse(builder, "`%s` is %s that ONNX cannot store", attr->name, val_kind_name(attr->value.kind));
        graph_release(builder->graph, draft);
        return NO_NODE;
    }
    return draft;
}

static NodeId build_without_schema(Builder *builder)
{
    const char *name = builder->op->name.data;
    if (builder->spec->lenient || (builder->version && !builder->op->schema))
        return if_storable(builder, operand_build_plain(builder->graph, builder->scratch, builder->spec, builder->why));
    if (builder->version)
        build_refuse(builder, "opset %lld has no `%s`, as far as regraft knows", (long long)builder->version, name);
    else
        build_refuse(builder, "the model does not import the domain of `%s`", name);
    return NO_NODE;
}

NodeId build_node(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why)
{
    const Op *op = &graph->ops.ops.items[spec->op];
    Builder builder = {.graph = graph, .scratch = scratch, .spec = spec, .op = op, .why = why};
    builder.schema = schema_of(graph, spec->op);
    builder.version = graph_domain_version(graph, op_domain(op->name));
    NodeId constant = op->schema & TRAIT_CONSTANT ? build_constant(graph, spec) : NO_NODE;
    if (constant)
        return constant;
    if (!builder.schema)
        return build_without_schema(&builder);
    if (!place_operands(&builder))
        return NO_NODE;
    if (!spec->lenient && !(avoid_negative_axes(&builder) && avoid_double_padding(&builder)))
        return NO_NODE;
    uint32_t output_count = settle_outputs(&builder);
    if (!output_count)
        return NO_NODE;
    return make_draft(&builder, output_count);
}
