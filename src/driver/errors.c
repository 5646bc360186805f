/* The errors that end a run: a graph that is not sane, and what rules say with `error(...)`. A pass with `errors=all`
 * gathers those, and reports like ones together. */
#include "driver/driver.h"
#include "graph/sanity.h"

enum { LINE_LENGTH = 80 };

/* The node's own name, else its value's; may be empty. */
static Str name_of(const Graph *graph, NodeId value)
{
    Str name = graph_extra(graph, graph_producer(graph, value))->node_name;
    return name.length ? name : graph_name(graph, value);
}

void errors_raise(PassRun *run, const Rule *rule, NodeId value)
{
    Driver *driver = run->driver;
    assert(matcher_reason(driver->matcher));
    Graph *graph = driver->graph;
    NodeId node = graph_producer(graph, value);
    if (!(*intmap_at(graph->heap, &driver->blamed, graph->links[node].serial))++) {
        const char *text = arena_str(&graph->arena, str_of(matcher_reason(driver->matcher))).data;
        vec_push(graph->heap, &driver->errors, (RuleError){rule, text, graph_op(graph, node), name_of(graph, value)});
    }
    if (!run->pass->gathers_errors)
        errors_report(driver);
}

static bool are_alike(const RuleError *a, const RuleError *b)
{
    return a->rule == b->rule && a->op == b->op && strcmp(a->text, b->text) == 0;
}

/* Adds notes that name the nodes of an error and of the later ones like it, a line's worth at a time. */
static void list_names(Driver *driver, const RuleError *first, const RuleError *end)
{
    for (const RuleError *error = first; error < end;) {
        Writer line = writer_to_memory(driver->graph->heap);
        for (; error < end && line.length < LINE_LENGTH; error++) {
            if (!are_alike(error, first))
                continue;
            writer_text(&line, line.length ? ", " : "");
            if (error->name.length)
                writer_printf(&line, "`%.*s`", STR_ARG(error->name));
            else
                writer_text(&line, "one without a name");
        }
        if (line.length)
            diag_note(driver->diags, (Span){0}, "%s", writer_contents(&line).data);
        writer_free(&line);
    }
}

/* Reports an error with the later ones like it, and takes their rule away. */
static void report_alike(Driver *driver, RuleError *first, const RuleError *end)
{
    const RuleError model = *first;
    const char *op = driver->graph->ops.ops.items[model.op].name.data;
    size_t count = 0;
    for (const RuleError *error = first; error < end; error++)
        count += are_alike(error, &model);
    Span file = SPAN_OF_FILE(driver->graph->path);
    if (count > 1)
        diag_error(driver->diags, file, "%s, at %zu %s nodes", model.text, count, op);
    else if (model.name.length)
        diag_error(driver->diags, file, "%s, at the %s node `%.*s`", model.text, op, STR_ARG(model.name));
    else
        diag_error(driver->diags, file, "%s, at the %s node", model.text, op);
    if (count > 1)
        list_names(driver, first, end);
    for (RuleError *error = first; error < end; error++)
        if (are_alike(error, &model))
            error->rule = NULL;
}

void errors_report(Driver *driver)
{
    if (!driver->errors.count)
        return;
    const Rule *last = NULL;
    vec_each (error, &driver->errors) {
        if (!error->rule)
            continue;
        last = error->rule;
        report_alike(driver, error, driver->errors.items + driver->errors.count);
    }
    if (last)
        diag_note(driver->diags, last->def.decl ? last->def.decl->span : (Span){0}, "raised by the rule `%s`",
                  last->def.name.data);
    vec_free(driver->graph->heap, &driver->errors);
    intmap_free(driver->graph->heap, &driver->blamed);
    driver->end = RUN_FAILED;
}

void errors_check_sanity(Driver *driver, const char *after, const Def *culprit)
{
    const char *fault = sanity_check(driver->graph);
    if (fault) {
        diag_error(driver->diags, SPAN_OF_FILE(driver->graph->path), "after the %s `%s`, %s", after, culprit->name.data,
                   fault);
        diag_help(driver->diags, "this is a fault in regraft, not in the rules");
        driver->end = RUN_FAILED;
    }
}
