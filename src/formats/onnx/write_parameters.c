/* The kinds of the parameters of local functions. ONNX states one wherever a parameter is read or given, and graph text
 * nowhere. Parameters that are handed on to each other form a class, which has one kind. */
#include "dialects/onnx/schema/coerce.h"
#include "formats/onnx/emitter.h"

/* What an operator demands wins over a value, and `1.0` over `1`, which may stand for it. */
typedef enum Evidence { BY_NOTHING, BY_EMPTY_LIST, BY_INTEGERS, BY_VALUE, BY_OPERATOR } Evidence;

struct ParameterClass {
    ParameterClass *parent; /* NULL for the one that stands for the class */
    AttrKind kind;
    Evidence evidence;
};

static Str key_of(Emitter *emitter, OpId function, Str name)
{
    return str_of(arena_printf(&emitter->arena, "%u %.*s", function, STR_ARG(name)));
}

/* NULL if the operator is no function with that parameter. */
static ParameterClass *class_of(Emitter *emitter, OpId function, Str name)
{
    ArenaMark mark = arena_mark(&emitter->arena);
    uint32_t number = strmap_get(&emitter->parameter_numbers, key_of(emitter, function, name));
    arena_rewind(&emitter->arena, mark);
    if (!number)
        return NULL;
    ParameterClass *member = &emitter->parameter_classes[number - 1];
    for (; member->parent; member = member->parent)
        if (member->parent->parent)
            member->parent = member->parent->parent;
    return member;
}

static void learn(ParameterClass *class, AttrKind kind, Evidence evidence)
{
    if (kind != ATTR_UNDEFINED && evidence > class->evidence) {
        class->kind = kind;
        class->evidence = evidence;
    }
}

static void learn_from_value(ParameterClass *class, Val value)
{
    AttrKind kind = coerce_kind_of(value);
    if (value.kind == VAL_LIST && !value.count)
        learn(class, kind, BY_EMPTY_LIST);
    else if (schema_item_kind(kind) == ATTR_INT)
        learn(class, kind, BY_INTEGERS);
    else
        learn(class, kind, BY_VALUE);
}

static OpId function_around(const Graph *graph, RegionId id)
{
    while (graph_region(graph, id)->kind == REGION_NESTED)
        id = graph_region(graph, id)->parent;
    return graph_region(graph, id)->function;
}

static void learn_from_attr(Emitter *emitter, RegionId region, OpId op, const Attr *attr)
{
    ParameterClass *given = class_of(emitter, op, str_of(attr->name)), *read = NULL;
    if (attr->value.kind == VAL_PARAMETER)
        read = class_of(emitter, function_around(emitter->graph, region), val_text(attr->value));
    const SchemaAttr *form = schema_attr_of(emitter->graph, op, attr->name);
    if (read && form) {
        learn(read, (AttrKind)form->kind, BY_OPERATOR);
    } else if (read && given && read != given) {
        learn(given, read->kind, read->evidence);
        read->parent = given;
    } else if (given) {
        learn_from_value(given, attr->value);
    }
}

static void number_parameters(Emitter *emitter)
{
    StrMap *numbers = &emitter->parameter_numbers;
    uint32_t count = 0;
    vec_each (region, &emitter->graph->regions)
        count += (*region)->parameter_count;
    emitter->parameter_classes = arena_new(&emitter->arena, ParameterClass, count);
    count = 0;
    vec_each (region, &emitter->graph->regions) {
        for (uint32_t i = 0; (*region)->kind == REGION_FUNCTION && i < (*region)->parameter_count; i++) {
            const Attr *parameter = &(*region)->parameters[i];
            learn_from_value(&emitter->parameter_classes[count], parameter->value);
            *strmap_at(emitter->heap, numbers, key_of(emitter, (*region)->function, str_of(parameter->name))) = ++count;
        }
    }
}

void emit_infer_parameters(Emitter *emitter)
{
    const Graph *graph = emitter->graph;
    number_parameters(emitter);
    for (RegionId id = 0; emitter->parameter_numbers.entries.count && id < graph->regions.count; id++) {
        if (graph_region(graph, id)->kind == REGION_FREED)
            continue;
        graph_each_node (node, graph, id)
            for (uint32_t i = 0; i < graph_extra(graph, node)->attr_count; i++)
                learn_from_attr(emitter, id, graph_op(graph, node), &graph_extra(graph, node)->attrs[i]);
    }
}

AttrKind emit_parameter_kind(Emitter *emitter, const Frame *frame, OpId op, const Attr *attr)
{
    if (!emitter->parameter_numbers.entries.count)
        return ATTR_UNDEFINED;
    const ParameterClass *class;
    if (attr->value.kind == VAL_PARAMETER)
        class = class_of(emitter, function_around(emitter->graph, frame->id), val_text(attr->value));
    else
        class = class_of(emitter, op, str_of(attr->name));
    if (!class)
        return ATTR_UNDEFINED;
    /* Nothing gives it a value and no known operator reads it, so any kind will do. */
    return class->kind == ATTR_UNDEFINED ? ATTR_INT : class->kind;
}
