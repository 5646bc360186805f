#include "measure/feed.h"

#include "graph/dialect.h"

enum { MAX_SHOWN = 4 };

static bool fits(const Type *type, const Tensor *tensor)
{
    if (type && type->kind == TYPE_OPTIONAL)
        type = type->element;
    if (!type)
        return true;
    bool agrees = type->kind == TYPE_TENSOR && (!type->dtype || type->dtype == tensor->dtype) &&
                  (type->rank == RANK_UNKNOWN || (uint32_t)type->rank == tensor->rank);
    for (int32_t axis = 0; agrees && axis < type->rank; axis++)
        agrees = !dim_is_number(type->dims[axis]) || type->dims[axis] < 0 || type->dims[axis] == tensor->dims[axis];
    return agrees;
}

static bool check_name(Str name, const char *path, Graph *const *graphs, size_t count, Diags *diags)
{
    Suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < count; i++) {
        vec_each (input, &graph_region(graphs[i], MAIN_REGION)->inputs) {
            if (str_equal(graph_name(graphs[i], *input), name))
                return true;
            suggestion_offer(&suggestion, graph_name(graphs[i], *input));
        }
    }
    diag_error(diags, SPAN_OF_FILE(path), "there is no input `%.*s`", STR_ARG(name));
    if (!diag_suggest(diags, &suggestion))
        diag_help(diags, "name each array as its input: `numpy.savez(PATH, NAME=ARRAY, ...)`");
    return false;
}

static bool check_input(const Values *feed, const char *path, Graph *graph, const Terminal *input, Diags *diags)
{
    const Datum *given = values_find(feed, input->name);
    if (given ? fits(input->declared, given->tensor) : input->has_default)
        return true;
    const char *wanted = values_type_text(&graph->arena, graph, input->declared);
    if (given)
        diag_error(diags, SPAN_OF_FILE(path), "`%.*s` is %s, but %s takes %s", STR_ARG(input->name),
                   values_tensor_text(&graph->arena, given->tensor), graph->path, wanted);
    else
        diag_error(diags, SPAN_OF_FILE(path), "it lacks the input `%.*s`, %s", STR_ARG(input->name), wanted);
    return false;
}

bool feed_check(const Values *feed, const char *path, Graph *const *graphs, size_t count, Diags *diags)
{
    vec_each (given, feed)
        if (!check_name(given->name, path, graphs, count, diags))
            return false;
    for (size_t i = 0; i < count; i++) {
        Terminals inputs = values_inputs(graphs[i]);
        vec_each (input, &inputs)
            if (!check_input(feed, path, graphs[i], input, diags))
                return false;
    }
    return true;
}

void feed_infer(const Values *feed, Graph *graph)
{
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        const Datum *given = values_find(feed, graph_name(graph, *input));
        if (!given)
            continue;
        const Tensor *tensor = given->tensor;
        const Type *type = type_tensor(&graph->arena, tensor->dtype, (int32_t)tensor->rank, tensor->dims);
        graph_edit_extra(graph, *input)->declared = type;
        graph_set_type(graph, *input, type);
    }
    if (graph->dialect && graph->dialect->infer_all)
        graph->dialect->infer_all(graph, (ShapePolicy){0}, NULL);
}

const char *feed_text(Arena *arena, const Values *feed)
{
    if (!feed->count)
        return "none";
    Writer text = writer_to_memory(arena->heap);
    for (size_t i = 0; i < MIN(feed->count, MAX_SHOWN); i++)
        writer_printf(&text, "%s%.*s: %s", i ? ", " : "", STR_ARG(feed->items[i].name),
                      values_tensor_text(arena, feed->items[i].datum.tensor));
    if (feed->count > MAX_SHOWN)
        writer_printf(&text, " and %zu more", feed->count - MAX_SHOWN);
    return writer_take(&text, arena).data;
}
