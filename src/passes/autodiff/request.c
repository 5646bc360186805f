/* From the options `loss` and `wrt` to an output `grad_NAME` for each weight. */

#include "graph/ports.h"
#include "os/text.h"
#include "passes/autodiff/gradient.h"

typedef struct Request {
    const PassContext *context;
    Graph *graph;
    StrMap names;  /* of the main graph's values and outputs */
    IdVec weights; /* all that the model has */
    IdVec chosen;  /* in the order of the new outputs */
    IntMap is_chosen;
} Request;

PRINTF_LIKE(2) static bool fail(Request *request, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(request->context->scratch, format, arguments);
    va_end(arguments);
    diag_error(request->context->diags, SPAN_OF_FILE(request->graph->path), "%s", text);
    return false;
}

static Val option(const PassContext *context, const char *name)
{
    vec_each (known, &context->program->options)
        if (str_is((*known)->def.name, name))
            return context->options[(*known)->def.index];
    return NONE;
}

/* A constant that the file spells as a node has a `source`: it is part of the formula, not a parameter. */
static bool is_weight(Graph *graph, NodeId value)
{
    const NodeExtra *extra = graph_extra(graph, value);
    OpId op = graph_op(graph, value);
    return is_float(graph, value) && (op == OP_CONST ? !extra->source : op == OP_OPAQUE || extra->initial);
}

static void note_value(Request *request, NodeId value)
{
    Graph *graph = request->graph;
    if (!graph_name(graph, value).length)
        return;
    *strmap_at(graph->heap, &request->names, graph_name(graph, value)) = value;
    if (is_weight(graph, value))
        vec_push(graph->heap, &request->weights, value);
}

static void survey(Request *request)
{
    Graph *graph = request->graph;
    const Region *region = graph_region(graph, MAIN_REGION);
    vec_each (input, &region->inputs)
        note_value(request, *input);
    graph_each_node (node, graph, MAIN_REGION)
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
            note_value(request, graph_output(graph, node, i));
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++)
        if (region->outputs[i].name.length)
            *strmap_at(graph->heap, &request->names, region->outputs[i].name) = graph_operand(graph, region->result, i);
}

static NodeId find_loss(Request *request)
{
    Val name = option(request->context, "loss");
    if (name.kind != VAL_STRING || !name.count)
        return fail(request, "gradients need a loss: set the option `loss` to the name of a value");
    NodeId loss = strmap_get(&request->names, val_text(name));
    if (loss && !is_float(request->graph, loss))
        return fail(request, "the loss `%.*s` is not known to be a float tensor", STR_ARG(val_text(name)));
    if (loss)
        return loss;
    Suggestion suggestion = {.wrong = val_text(name)};
    strmap_suggest(&request->names, &suggestion);
    fail(request, "`loss` names `%.*s`, but the main graph has no such value", STR_ARG(val_text(name)));
    if (!diag_suggest(request->context->diags, &suggestion))
        diag_help(request->context->diags, "`regraft show` prints the values with their names");
    return NO_NODE;
}

static void choose(Request *request, NodeId value)
{
    if (!(*intmap_at(request->graph->heap, &request->is_chosen, value))++)
        vec_push(request->graph->heap, &request->chosen, value);
}

/* An inner value is refused, because rewrites may route its readers around it. */
static bool choose_named(Request *request, NodeId value, Str name)
{
    Graph *graph = request->graph;
    if (graph_op(graph, graph_producer(graph, value)) >= OP_FIRST || !str_equal(graph_name(graph, value), name))
        return fail(request, "`wrt` names `%.*s`, which is neither a weight nor an input", STR_ARG(name));
    if (!is_float(graph, value))
        return fail(request, "`wrt` names `%.*s`, which is not known to be a float tensor", STR_ARG(name));
    choose(request, value);
    return true;
}

static bool choose_matching(Request *request, Str pattern)
{
    Arena *scratch = request->context->scratch;
    const char *glob = arena_str(scratch, pattern).data;
    Suggestion suggestion = {.wrong = pattern};
    bool found = false;
    vec_each (weight, &request->weights) {
        Str name = graph_name(request->graph, *weight);
        if (os_matches_glob(glob, arena_str(scratch, name).data)) {
            choose(request, *weight);
            found = true;
        }
    }
    if (found)
        return true;
    strmap_suggest(&request->names, &suggestion);
    if (str_is(pattern, "*"))
        fail(request, "the model has no float weights");
    else
        fail(request, "`wrt` names `%s`, but there is no such weight or input", glob);
    if (!diag_suggest(request->context->diags, &suggestion))
        diag_help(request->context->diags, "`wrt=[…]` lists weights, inputs and constants; `regraft show` prints them");
    return false;
}

static bool choose_all(Request *request)
{
    Val wrt = option(request->context, "wrt");
    if (wrt.kind != VAL_LIST || !wrt.count)
        return fail(request, "the option `wrt` must list at least one name");
    for (const Val *item = wrt.items; item < wrt.items + wrt.count; item++) {
        if (item->kind != VAL_STRING)
            return fail(request, "the option `wrt` lists names, not %s", val_kind_name(item->kind));
        NodeId value = strmap_get(&request->names, val_text(*item));
        if (!(value ? choose_named(request, value, val_text(*item)) : choose_matching(request, val_text(*item))))
            return false;
    }
    return true;
}

static bool name_outputs(Request *request, RegionOutput *outputs)
{
    Graph *graph = request->graph;
    for (size_t i = 0; i < request->chosen.count; i++) {
        NodeId weight = request->chosen.items[i];
        Str name = str_of(arena_printf(&graph->arena, "grad_%.*s", STR_ARG(graph_name(graph, weight))));
        if (strmap_get(&request->names, name))
            return fail(request, "the model already has a value `%s`", name.data);
        outputs[i] = (RegionOutput){name, graph_type(graph, weight), NULL};
    }
    return true;
}

static uint64_t add_requests(Request *request, const Rule *rule, NodeId loss)
{
    Graph *graph = request->graph;
    uint32_t count = (uint32_t)request->chosen.count;
    RegionOutput *outputs = arena_new(request->context->scratch, RegionOutput, count);
    NodeId *values = arena_new(request->context->scratch, NodeId, count), *weights = request->chosen.items;
    if (!name_outputs(request, outputs))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        values[i] = marker_add(graph, rule, MARKER_REQUEST, (NodeId[]){loss, weights[i]}, weights[i], NO_NODE);
    ports_add_outputs(graph, values, outputs, count);
    for (uint32_t i = 0; i < count; i++) {
        graph_set_name(graph, values[i], outputs[i].name);
        graph_release(graph, values[i]);
        if (graph_op(graph, weights[i]) == OP_CONST)
            ports_thaw(graph, weights[i], rule->def.index + 1);
    }
    return count;
}

uint64_t gradient_request(const PassContext *context)
{
    Request request = {.context = context, .graph = context->graph};
    survey(&request);
    NodeId loss = find_loss(&request);
    uint64_t count = loss && choose_all(&request) ? add_requests(&request, context->rule, loss) : 0;
    strmap_free(request.graph->heap, &request.names);
    intmap_free(request.graph->heap, &request.is_chosen);
    vec_free(request.graph->heap, &request.weights);
    vec_free(request.graph->heap, &request.chosen);
    return count;
}
