/* The nodes that a callback makes: those of a new graph, and the drafts of a rewrite. */
#include "api/build.h"

#include "api/context.h"
#include "exec/vm/vm.h"
#include "graph/ir.h"
#include "graph/operand.h"

enum { MAX_OUTPUTS = 1 << 20 };

typedef struct Builder {
    const Program *program;
    IdVec outputs;
    StrMap names;
} Builder;

static bool takes_attribute(const Graph *graph, const Op *op, const char *name)
{
    if (graph->is_ir && strcmp(name, REGIONS_KEY) == 0)
        return true;
    if (op->flags & OP_IN_DIALECT)
        return graph->dialect->has_operand(op, name, NULL);
    for (uint32_t i = 0; i < op->default_count; i++)
        if (strcmp(op->defaults[i].name, name) == 0)
            return true;
    return !(op->flags & OP_DECLARED);
}

/* A node keeps its attributes, but not the types that they point to. */
static Val lasting(rg_context *context, Val value)
{
    if (value.kind == VAL_TYPE)
        value.type = type_copy(&context->graph->arena, value.type);
    if (value.kind != VAL_LIST)
        return value;
    Val *items = arena_new(context->call->arena, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        items[i] = lasting(context, value.items[i]);
    return val_list(items, value.count);
}

static void add_attribute(rg_context *context, NodeSpec *spec, Attr *attrs, const Attr *attr)
{
    const Op *op = &context->graph->ops.ops.items[spec->op];
    if (!attr->source && !takes_attribute(context->graph, op, attr->name))
        context_misuse(context, "`%s` has no attribute `%s`", op->name.data, attr->name);
    uint32_t place = 0;
    while (place < spec->attr_count && strcmp(attrs[place].name, attr->name) != 0)
        place++;
    spec->attr_count += place == spec->attr_count;
    attrs[place] = (Attr){attr->name, lasting(context, attr->value), attr->source};
}

static void sort_arguments(rg_context *context, NodeSpec *spec, Val arguments)
{
    size_t max_count = 0;
    for (uint32_t i = 0; i < arguments.count; i++)
        max_count += arguments.items[i].kind == VAL_ATTRS ? arguments.items[i].count : 0;
    Val *inputs = arena_new(context->call->arena, Val, arguments.count);
    Attr *attrs = arena_new(context->call->arena, Attr, max_count);
    for (const Val *argument = arguments.items; argument < arguments.items + arguments.count; argument++) {
        for (uint32_t i = 0; argument->kind == VAL_ATTRS && i < argument->count; i++)
            add_attribute(context, spec, attrs, &argument->attrs[i]);
        if (argument->kind != VAL_ATTRS)
            inputs[spec->input_count++] = *argument;
    }
    spec->inputs = inputs;
    spec->attrs = attrs;
}

static void check_counts(rg_context *context, const NodeSpec *spec)
{
    const Op *op = &context->graph->ops.ops.items[spec->op];
    uint32_t named = op->flags & OP_IN_DIALECT ? spec->attr_count : 0; /* these may be inputs */
    if (spec->input_count + named < op->min_inputs || spec->input_count > op->max_inputs)
        context_misuse(context, "`%s` cannot take %u input%s", op->name.data, spec->input_count,
                       plural_s(spec->input_count));
    if (spec->output_count > op->max_outputs)
        context_misuse(context, "`%s` cannot have %u output%s", op->name.data, spec->output_count,
                       plural_s(spec->output_count));
}

/* Puts a draft, after the constants that were made for it, at the end of the graph that is being built. */
static Val append(Graph *graph, NodeId draft)
{
    if (graph_has(graph, draft, NODE_ATTACHED)) { /* the dialect has found it in the graph, where it is pinned */
        graph_release(graph, draft);
        return val_node(draft);
    }
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++) {
        NodeId operand = graph_operand(graph, draft, i);
        if (operand && !graph_has(graph, operand, NODE_ATTACHED))
            graph_append(graph, MAIN_REGION, graph_retain(graph, operand));
    }
    return val_node(graph_append(graph, MAIN_REGION, draft));
}

static Val build_for_good(rg_context *context, NodeSpec *spec)
{
    Graph *graph = context->graph;
    Str name = graph->ops.ops.items[spec->op].name, domain = op_domain(name);
    if (graph->dialect && !graph_domain_version(graph, domain))
        graph_set_domain(graph, domain, program_version(((Builder *)context->task)->program, domain, 1));
    const char *why = "an input is not known";
    spec->lenient = true;
    NodeId draft = NO_NODE;
    if (val_is_known(val_list(spec->inputs, spec->input_count)))
        draft = operand_build(graph, context->call->arena, spec, &why);
    if (!draft) {
        context_misuse(context, "cannot build this `%s`: %s", name.data, why);
        return NONE;
    }
    if (graph_op(graph, draft) >= OP_FIRST)
        graph_set_output_count(graph, draft, spec->output_count);
    return append(graph, draft);
}

/* `outputs` is 0 for as many as the operator needs. */
static Val build_node(rg_context *context, const char *op, const rg_value *handles, size_t count, size_t outputs)
{
    Val arguments = context_values(context, "rg_node", handles, count);
    if (!context_require(context, context->role != ROLE_READER, "rg_node", "a callback that builds or rewrites") ||
        !context_require(context, op && *op, "rg_node", "the name of an operator"))
        return NONE;
    NodeSpec spec = {graph_intern_op(context->graph, str_of(op)), .output_count = (uint32_t)outputs};
    if (!context_require(context, spec.op, "rg_node", "fewer different operators"))
        return NONE;
    sort_arguments(context, &spec, arguments);
    check_counts(context, &spec);
    if (context_has_failed(context))
        return NONE;
    if (context->role == ROLE_BUILDER)
        return build_for_good(context, &spec);
    if (context->call->fault)
        return UNKNOWN;
    return vm_build_node(context->matcher, &spec);
}

rg_value rg_node(rg_context *context, const char *op, const rg_value *arguments, size_t count)
{
    CONTEXT_GUARD(context, RG_NONE);
    return context_handle(context, build_node(context, op, arguments, count, 0));
}

rg_value rg_node_with_outputs(rg_context *context, const char *op, const rg_value *arguments, size_t count,
                              size_t outputs)
{
    CONTEXT_GUARD(context, RG_NONE);
    if (!outputs || outputs > MAX_OUTPUTS)
        return context_misuse(context, "a node has from 1 to %d outputs, not %zu", MAX_OUTPUTS, outputs);
    return context_handle(context, build_node(context, op, arguments, count, outputs));
}

static bool is_building(rg_context *context, const char *function)
{
    return context_require(context, context->role == ROLE_BUILDER, function, "a graph that is being built");
}

static void declare_name(rg_context *context, NodeId value, const char *name)
{
    Graph *graph = context->graph;
    Str kept = arena_str(&graph->arena, str_of(name));
    if (!kept.length)
        context_misuse(context, "a name cannot be empty");
    else if (graph_name(graph, value).length)
        context_misuse(context, "`%s` cannot be named again, as `%s`", graph_name(graph, value).data, name);
    else if ((*strmap_at(graph->heap, &((Builder *)context->task)->names, kept))++)
        context_misuse(context, "two values are named `%s`", name);
    else
        graph_set_name(graph, value, kept);
}

static void declare_type(rg_context *context, NodeId value, Val given)
{
    Graph *graph = context->graph;
    if (given.kind == VAL_UNKNOWN)
        return;
    const Type *known = graph_type(graph, value);
    if (given.kind != VAL_TYPE && given.kind != VAL_DTYPE) {
        context_misuse(context, "a type or RG_UNKNOWN is needed, not %s", val_kind_name(given.kind));
    } else if (known && type_conflicts(graph->dims, known, context_type(context, given))) {
        context_misuse(context, "a value is declared with another type than it has");
    } else if (!graph_constant(graph, value)) {
        const Type *type = type_copy(&graph->arena, context_type(context, given));
        graph_edit_extra(graph, value)->declared = type;
        graph_set_type(graph, value, type_merge(&graph->arena, graph->dims, type, known));
    }
}

rg_value rg_add_input(rg_context *context, const char *name, rg_value type)
{
    CONTEXT_GUARD(context, RG_NONE);
    if (!is_building(context, __func__) || !context_require(context, name, __func__, "a name"))
        return RG_NONE;
    NodeId input = graph_add_input(context->graph, MAIN_REGION);
    declare_name(context, input, name);
    declare_type(context, input, context_value(context, type));
    return context_handle(context, val_node(input));
}

/* A value of the graph for one, for a constant or for a literal; NO_NODE after a misuse. */
static NodeId in_graph(rg_context *context, const char *function, Val value, DType dtype)
{
    if (!is_building(context, function))
        return NO_NODE;
    if (value.kind == VAL_NODE)
        return value.id;
    NodeId constant = val_is_known(value) ? operand_to_node(context->graph, value, dtype) : NO_NODE;
    if (!constant && dtype) {
        context_misuse(context, "this is no constant of dtype `%s`: an element does not fit, or the rows differ",
                       dtype_name(dtype));
        return NO_NODE;
    }
    if (!context_require(context, constant, function, "a value of the graph, or a constant"))
        return NO_NODE;
    return append(context->graph, constant).id;
}

rg_value rg_declare(rg_context *context, rg_value value, const char *name, rg_value type)
{
    CONTEXT_GUARD(context, RG_NONE);
    Val given = context_value(context, type);
    NodeId node = in_graph(context, __func__, context_value(context, value), type_dtype(context_type(context, given)));
    if (node && name)
        declare_name(context, node, name);
    if (node)
        declare_type(context, node, given);
    return context_handle(context, val_node(node));
}

void rg_add_output(rg_context *context, rg_value value)
{
    CONTEXT_GUARD(context, );
    NodeId node = in_graph(context, __func__, context_value(context, value), DTYPE_UNKNOWN);
    if (node)
        vec_push(context->graph->heap, &((Builder *)context->task)->outputs, node);
}

static void finish(Graph *graph, const IdVec *outputs)
{
    graph_set_outputs(graph, MAIN_REGION, outputs->items, (uint32_t)outputs->count);
    for (size_t i = 0; i < outputs->count; i++) {
        graph_region(graph, MAIN_REGION)->outputs[i] =
            (RegionOutput){graph_name(graph, outputs->items[i]), graph_extra(graph, outputs->items[i])->declared, NULL};
    }
    graph_finish(graph);
}

void api_build(Graph *graph, const Program *program, rg_visitor *build, void *data)
{
    graph_set_dialect(graph, program->dialect);
    if (program->uses_ir)
        ir_enable(graph);
    if (graph->dialect)
        graph_set_domain(graph, (Str){0}, program_version(program, (Str){0}, graph->dialect->default_version));
    graph_region(graph, graph_add_region(graph, REGION_MAIN, MAIN_REGION))->name = str_of(graph->path);
    Builder builder = {.program = program};
    rg_context context = {ROLE_BUILDER, graph, .what = "building the graph", .task = &builder};
    context_open(&context);
    context_visit(&context, build, data);
    context_close(&context);
    finish(graph, &builder.outputs);
    vec_free(graph->heap, &builder.outputs);
    strmap_free(graph->heap, &builder.names);
}
