/* A node is taken apart into named operands, which the tables below adjust, and is built again for the new opset. What
 * takes more than one node to say is left to rules/opset.rules, which runs first. */
#include "dialects/onnx/schema/raise.h"

#include "dialects/onnx/schema/build.h"
#include "dialects/onnx/source.h"

enum { FIRST_WITH_CONSTANT_LISTS = 12, MAX_ADDED = 4 };

static const struct {
    const char *op, *successor;
    int64_t since;
} successors[] = {{"Upsample", "Resize", 10}, {"Scatter", "ScatterElements", 11}};

/* Attributes that a version gave up, and the value with which a node means the same without them. */
enum { ANY_VALUE = -1 };
static const struct {
    const char *key;
    int64_t harmless;
} dropped[] = {{"broadcast", ANY_VALUE},
               {"consumed_inputs", ANY_VALUE},
               {"is_test", 1},
               {"output_sequence", ANY_VALUE},
               {"spatial", 1}};

/* Attributes that a version added, with a default that is not what the operator did before. */
static const struct {
    const char *op, *key;
    int64_t since;
    const char *text;
    double number;
} added[] = {
    {"HammingWindow", "alpha", 29, .number = 25.0 / 46},
    {"HammingWindow", "beta", 29, .number = 21.0 / 46},
    {"Resize", "coordinate_transformation_mode", 11, .text = "asymmetric"},
    {"RoiAlign", "coordinate_transformation_mode", 16, .text = "output_half_pixel"},
};

/* Values of string attributes that a version renamed or, without a new name, gave up. */
static const struct {
    const char *op, *old_name, *new_name;
    int64_t since;
} choices[] = {
    {"GridSample", "bilinear", "linear", 20},
    {"GridSample", "bicubic", "cubic", 20},
    {"Resize", "tf_half_pixel_for_nn", NULL, 13},
};

/* How many outputs still mean what they did, from a version on. */
static const struct {
    const char *op;
    int64_t since;
    uint32_t kept;
} lost_outputs[] = {{"BatchNormalization", 14, 1}, {"Dropout", 10, 1}, {"Dropout", 12, 1}};

typedef struct Raiser {
    Builder builder; /* for its graph, scratch and refusals; the operator and the schema are the new ones */
    NodeId node;
    const Op *old_op;
    const Schema *old;
    int64_t from;
    Val *inputs;
    Attr *attrs;
    uint32_t input_count, attr_count, output_count;
    bool differs;  /* the node is not valid as it stands, or means something else */
    IdVec helpers; /* drafts among the operands */
} Raiser;

static bool crosses(const Raiser *raiser, int64_t version)
{
    return raiser->from < version && version <= raiser->builder.version;
}

static void add_operand(Raiser *raiser, const char *name, Val value)
{
    raiser->attrs[raiser->attr_count++] = (Attr){name, value, NULL};
    raiser->differs = true;
}

static bool is_dropped(const Raiser *raiser, const Attr *attr)
{
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        if (strcmp(dropped[i].key, attr->name) == 0 && !schema_attr_named(raiser->builder.schema, attr->name))
            return dropped[i].harmless == ANY_VALUE || val_same(attr->value, val_int(dropped[i].harmless));
    return false;
}

static bool rename_choice(Raiser *raiser, Attr *attr)
{
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (!str_is(raiser->old_op->name, choices[i].op) || !crosses(raiser, choices[i].since))
            continue;
        if (attr->value.kind == VAL_PARAMETER && choices[i].new_name && strcmp(attr->name, "mode") == 0)
            return build_refuse(&raiser->builder, "`mode` is a parameter of the function, and its values are renamed");
        if (!val_same(attr->value, val_string(str_of(choices[i].old_name))))
            continue;
        if (!choices[i].new_name)
            return build_refuse(&raiser->builder, "`%s` can no longer be \"%s\"", attr->name, choices[i].old_name);
        *attr = (Attr){attr->name, val_string(str_of(choices[i].new_name)), NULL};
        raiser->differs = true;
    }
    return true;
}

/* Whether each call of the function that the node is in gives the parameter a value. */
static bool is_always_given(const Graph *graph, NodeId node, Str name)
{
    const Region *function = graph_region(graph, graph_outermost(graph, graph->infos[node].region));
    for (uint32_t i = 0; i < function->parameter_count; i++)
        if (str_is(name, function->parameters[i].name) && function->parameters[i].value.kind != VAL_NONE)
            return true;
    for (NodeId call = 1; call < graph->node_count; call++) {
        if (graph_op(graph, call) != function->function)
            continue;
        const NodeExtra *extra = graph_extra(graph, call);
        bool is_given = false;
        for (uint32_t i = 0; i < extra->attr_count; i++)
            is_given |= str_is(name, extra->attrs[i].name) && extra->attrs[i].value.kind != VAL_PARAMETER;
        if (!is_given)
            return false;
    }
    return true;
}

/* A function's parameter becomes an input by way of a Constant node. */
static bool hold_parameter(Raiser *raiser, Attr *attr)
{
    Graph *graph = raiser->builder.graph;
    const SchemaAttr *form = schema_attr_named(raiser->old, attr->name);
    OpId constant = graph_intern_op(graph, str_of("Constant"));
    if (!form || (form->kind != ATTR_INT && form->kind != ATTR_INTS) || !constant ||
        raiser->builder.version < FIRST_WITH_CONSTANT_LISTS ||
        !is_always_given(graph, raiser->node, val_text(attr->value)))
        return build_refuse(&raiser->builder, "`%s` becomes an input, but is a parameter of the function", attr->name);
    Attr held = {form->kind == ATTR_INT ? "value_int" : "value_ints", attr->value, NULL};
    NodeId draft = graph_draft(graph, constant, NULL, 0);
    graph_set_attrs(graph, draft, arena_copy(&graph->arena, &held, 1, sizeof held), 1);
    vec_push(graph->heap, &raiser->helpers, draft);
    attr->value = val_node(draft);
    return true;
}

static bool take_attrs(Raiser *raiser)
{
    const NodeExtra extra = *graph_extra(raiser->builder.graph, raiser->node);
    for (uint32_t i = 0; i < extra.attr_count; i++) {
        Attr attr = extra.attrs[i];
        const SchemaAttr *old = schema_attr_named(raiser->old, attr.name);
        Slot slot = named_slot(raiser->builder.op, raiser->builder.schema, attr.name);
        raiser->differs |= old && (!slot.attr || slot.attr->kind != old->kind);
        if (is_dropped(raiser, &attr))
            continue;
        if (!rename_choice(raiser, &attr) ||
            (slot.input && attr.value.kind == VAL_PARAMETER && !hold_parameter(raiser, &attr)))
            return false;
        raiser->attrs[raiser->attr_count++] = attr;
    }
    return true;
}

/* Spells out the numbers that the node left to a default which has changed. */
static bool take_defaults(Raiser *raiser)
{
    Builder *builder = &raiser->builder;
    for (uint32_t i = 0; i < raiser->old->attrs.count; i++) {
        const SchemaAttr *old = &schema_attrs[raiser->old->attrs.first + i];
        const SchemaAttr *now = schema_attr_named(builder->schema, old->name);
        if (graph_attr(builder->graph, raiser->node, old->name))
            continue;
        if (strcmp(old->name, "is_test") == 0 && !now)
            return build_refuse(builder, "it trains, as it has no `is_test=1`");
        bool has_changed;
        if (now)
            has_changed = now->need == NEED_DEFAULT && now->number != old->number;
        else
            has_changed = facts_default(builder->op, old->name) == DEFAULT_LAST_SIGNAL_AXIS;
        if (old->need == NEED_DEFAULT && has_changed)
            add_operand(raiser, old->name, schema_default(builder->scratch, old));
    }
    for (size_t i = 0; i < COUNT_OF(added); i++)
        if (str_is(builder->op->name, added[i].op) && crosses(raiser, added[i].since))
            add_operand(raiser, added[i].key,
                        added[i].text ? val_string(str_of(added[i].text)) : val_float(added[i].number));
    return true;
}

/* From opset 23 the division is done in the dtype of the scale, where runtimes did it in f32. */
static void take_precision(Raiser *raiser)
{
    Graph *graph = raiser->builder.graph;
    if (str_is(raiser->old_op->name, "QuantizeLinear") && crosses(raiser, 23) &&
        type_dtype(graph_type(graph, graph_operand(graph, raiser->node, 1))) != DTYPE_F32)
        add_operand(raiser, "precision", val_int(DTYPE_F32));
}

static bool is_empty(Graph *graph, NodeId value)
{
    const Type *type = graph_type(graph, value);
    return type && type_count(type) == 0;
}

/* Before opset 13, Resize was given an empty tensor for an input that it did without. */
static bool is_placeholder(const Raiser *raiser, NodeId input, uint32_t index)
{
    enum { SCALES = 2, SIZES };
    Graph *graph = raiser->builder.graph;
    if (!input || !index || !str_is(raiser->old_op->name, "Resize") || !crosses(raiser, 13))
        return false;
    NodeId sizes = graph_operand(graph, raiser->node, SIZES);
    return is_empty(graph, input) || (index == SCALES && sizes && !is_empty(graph, sizes));
}

/* An input goes by its name if that has moved. */
static void take_inputs(Raiser *raiser)
{
    Graph *graph = raiser->builder.graph;
    for (uint32_t i = 0; i < graph_arity(graph, raiser->node); i++) {
        NodeId input = graph_operand(graph, raiser->node, i);
        if (is_placeholder(raiser, input, i)) {
            input = NO_NODE;
            raiser->differs = true;
        }
        if (input && i < raiser->old->inputs.count) {
            const char *name = schema_port(raiser->old->inputs, i)->name;
            uint32_t place = schema_input_named(raiser->builder.schema, name);
            if (place && place != i + 1) {
                add_operand(raiser, name, val_node(input));
                input = NO_NODE;
            }
        }
        raiser->inputs[raiser->input_count++] = input ? val_node(input) : NONE;
    }
}

static bool take_outputs(Raiser *raiser)
{
    Graph *graph = raiser->builder.graph;
    raiser->output_count = graph_output_count(graph, raiser->node);
    for (size_t i = 0; i < COUNT_OF(lost_outputs); i++)
        if (str_is(raiser->old_op->name, lost_outputs[i].op) && crosses(raiser, lost_outputs[i].since) &&
            raiser->output_count > lost_outputs[i].kept)
            return build_refuse(&raiser->builder, "its further outputs change their meaning at opset %d",
                                (int)lost_outputs[i].since);
    /* `num_outputs` is owed. */
    raiser->differs |= raiser->builder.op->schema & TRAIT_SPLIT && graph_arity(graph, raiser->node) < 2;
    return true;
}

/* The first Resize takes the pixel before a place where it enlarges, and the one after where it shrinks. */
static bool take_rounding(Raiser *raiser)
{
    Builder *builder = &raiser->builder;
    if (!str_is(builder->op->name, "Resize") || !crosses(raiser, 11))
        return true;
    if (schema_port(builder->schema->inputs, 1)->form == PORT_SINGLE)
        add_operand(raiser, "roi", val_list(NULL, 0));
    const Attr *mode = graph_attr(builder->graph, raiser->node, "mode");
    if (mode && val_same(mode->value, val_string(str_of("linear"))))
        return true;
    bool shrinks = false, enlarges = false;
    if (raiser->old_op == builder->op) {
        Val scales = named_contents(builder->scratch,
                                    graph_constant(builder->graph, graph_operand(builder->graph, raiser->node, 1)));
        for (uint32_t i = 0; scales.kind == VAL_LIST && i < scales.count; i++) {
            shrinks |= val_is_number(scales.items[i]) && val_real(scales.items[i]) < 1;
            enlarges |= val_is_number(scales.items[i]) && val_real(scales.items[i]) > 1;
        }
        if (scales.kind != VAL_LIST || (shrinks && enlarges))
            return build_refuse(builder, "how it rounds depends on whether `scales` enlarge or shrink");
    }
    add_operand(raiser, "nearest_mode", val_string(str_of(shrinks ? "ceil" : "floor")));
    return true;
}

/* Some versions take fewer dtypes, and some require more attributes. */
static bool is_valid_as_it_stands(const Raiser *raiser)
{
    Graph *graph = raiser->builder.graph;
    const Schema *schema = raiser->builder.schema;
    for (uint32_t i = 0; i < graph_arity(graph, raiser->node); i++) {
        NodeId input = graph_operand(graph, raiser->node, i);
        const SchemaPort *port = schema_port(schema->inputs, i);
        if (input && (!port || !schema_allows(schema_types(schema, port), graph_type(graph, input))))
            return false;
    }
    for (const SchemaAttr *form = &schema_attrs[schema->attrs.first];
         form < &schema_attrs[schema->attrs.first + schema->attrs.count]; form++)
        if (form->need == NEED_REQUIRED && !graph_attr(graph, raiser->node, form->name))
            return false;
    return true;
}

static NodeId rebuild(Raiser *raiser, OpId op)
{
    Builder *builder = &raiser->builder;
    Graph *graph = builder->graph;
    uint32_t arity = graph_arity(graph, raiser->node);
    raiser->inputs = arena_new(builder->scratch, Val, arity);
    raiser->attrs = arena_new(builder->scratch, Attr,
                              graph_extra(graph, raiser->node)->attr_count + raiser->old->attrs.count +
                                  raiser->old->inputs.count + MAX_ADDED);
    take_inputs(raiser);
    take_precision(raiser);
    if (!take_attrs(raiser) || !take_defaults(raiser) || !take_outputs(raiser) || !take_rounding(raiser))
        return NO_NODE;
    if (!raiser->differs && is_valid_as_it_stands(raiser))
        return graph_retain(graph, raiser->node);
    if (graph_has(graph, raiser->node, NODE_REGIONS))
        return build_refuse(builder, "its inputs and its nested graph take another form");
    NodeSpec spec = {op,
                     raiser->inputs,
                     raiser->input_count,
                     raiser->attrs,
                     raiser->attr_count,
                     .output_count = raiser->output_count};
    return build_node(graph, builder->scratch, &spec, builder->why);
}

static OpId successor_of(const Raiser *raiser, OpId op)
{
    Graph *graph = raiser->builder.graph;
    for (size_t i = 0; i < COUNT_OF(successors); i++)
        if (str_is(graph->ops.ops.items[op].name, successors[i].op) && successors[i].since <= raiser->builder.version)
            return graph_intern_op(graph, str_of(successors[i].successor));
    return op;
}

/* A name that meant nothing to the old opset would now mean a standard operator. LayerNormalization was made one as
 * runtimes already had it. */
static NodeId raise_unknown(Raiser *raiser)
{
    Graph *graph = raiser->builder.graph;
    const OpSource *source = source_of_op(graph, graph_op(graph, raiser->node));
    if (str_is(raiser->old_op->name, "LayerNormalization") && !(source && source->function))
        return graph_retain(graph, raiser->node);
    return build_refuse(&raiser->builder, "opset %d has no such operator, and the standard one may differ from it",
                        (int)raiser->from);
}

NodeId raise_node(Graph *graph, Arena *scratch, NodeId node, int64_t from, const char **why)
{
    const SchemaOp *known = schema_op(graph_op_of(graph, node));
    int64_t to = graph_version(graph);
    if (!known || known->domain || schema_at(known, from) == schema_at(known, to))
        return graph_retain(graph, node);
    Raiser raiser = {{graph, scratch, .version = to, .why = why}, node, .old = schema_at(known, from), .from = from};
    OpId op = successor_of(&raiser, graph_op(graph, node));
    /* Copies, since the table may grow. */
    const Op ops[] = {*graph_op_of(graph, node), graph->ops.ops.items[op]};
    raiser.old_op = &ops[0];
    raiser.differs = op != graph_op(graph, node);
    raiser.builder.op = &ops[raiser.differs];
    raiser.builder.schema = schema_of(graph, op);
    if (!raiser.old || !raiser.builder.schema)
        return raise_unknown(&raiser);
    if (graph_region(graph, graph_outermost(graph, graph->infos[node].region))->foreign)
        return build_refuse(&raiser.builder, "it is in a function that rules may not change");
    NodeId result = rebuild(&raiser, op);
    vec_each (helper, &raiser.helpers)
        graph_release(graph, *helper);
    vec_free(graph->heap, &raiser.helpers);
    return result;
}
