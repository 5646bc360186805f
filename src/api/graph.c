/* Reading graphs, running rules on them, and writing them. */
#include "api/build.h"
#include "api/context.h"
#include "api/events.h"
#include "api/guard.h"
#include "api/view.h"

/* Where a new graph comes from: the callback, or else the bytes, or else the file at `path`. */
typedef struct Origin {
    const rg_rules *rules;
    const char *path;
    const Str *bytes;
    bool never_maps;
    rg_visitor *build;
    void *data;
} Origin;

static rg_status fill(void *object, const void *context, rg_log *log)
{
    rg_graph *graph = object;
    const Origin *origin = context;
    graph->handle.heap.never_maps = origin->never_maps;
    engine_start_graph(graph, origin->rules, origin->path);
    if (origin->build)
        api_build(graph->graph, origin->rules->program, origin->build, origin->data);
    bool is_whole = origin->build || engine_read(graph, origin->bytes, &log->diags);
    return context_report(graph->graph, is_whole ? RG_OK : RG_FAILED, &log->diags);
}

static rg_status create(const Origin *origin, rg_graph **graph, rg_log *log)
{
    *graph = NULL;
    if (!origin->rules->compiled)
        return guard_misuse(log, "a graph needs rules that have been compiled");
    rg_status status;
    *graph = handle_new(sizeof(rg_graph), fill, origin, log, &status);
    return status;
}

rg_status rg_graph_read(const rg_rules *rules, const char *path, rg_graph **graph, rg_log *log)
{
    return create(&(Origin){rules, .path = path}, graph, log);
}

rg_status rg_graph_read_unmapped(const rg_rules *rules, const char *path, rg_graph **graph, rg_log *log)
{
    return create(&(Origin){rules, path, .never_maps = true}, graph, log);
}

rg_status rg_graph_parse(const rg_rules *rules, const char *name, const void *bytes, size_t size, rg_graph **graph,
                         rg_log *log)
{
    return create(&(Origin){rules, name, .bytes = &(Str){bytes, size}}, graph, log);
}

rg_status rg_graph_build(const rg_rules *rules, const char *name, rg_visitor *build, void *data, rg_graph **graph,
                         rg_log *log)
{
    *graph = NULL;
    if (!build)
        return guard_misuse(log, "building a graph needs a callback");
    return create(&(Origin){rules, name, .build = build, .data = data}, graph, log);
}

rg_status rg_run(const rg_settings *settings, rg_graph *graph, rg_log *log)
{
    if (settings->handle.exhausted)
        return guard_misuse(log, "memory ran out in these settings");
    if (settings->rules != graph->rules)
        return guard_misuse(log, "the graph and the settings were made for different rules");
    GUARD(guard, &graph->handle, log);
    view_end(graph);
    Observer watcher = api_watcher(graph);
    graph->handle.is_calling_back = graph->watcher || graph->rules->has_callbacks;
    RunEnd end = engine_run(graph, settings, (RunHooks){.observers = graph->watcher ? &watcher : NULL}, &log->diags);
    graph->handle.is_calling_back = false;
    return guard_leave(&guard, context_report(graph->graph, engine_status(end), &log->diags));
}

size_t rg_graph_node_count(const rg_graph *graph)
{
    return graph->handle.exhausted ? 0 : graph->graph->operator_count;
}

uint64_t rg_graph_fired(const rg_graph *graph, const char *rule)
{
    return graph->handle.exhausted ? 0 : engine_fired(graph, rule);
}

rg_format rg_format_named(const char *name)
{
    return format_by_name(name)->id;
}

static bool is_format(rg_format format, Diags *diags)
{
    if (!format_exists(format))
        diag_error(diags, (Span){0}, "there is no format %d", (int)format);
    return format_exists(format);
}

rg_status rg_graph_save(rg_graph *graph, const char *path, rg_format format, unsigned flags, rg_log *log)
{
    GUARD(guard, &graph->handle, log);
    SavePlan plan = {path, format, .flags = flags};
    if (!is_format(format, &log->diags) ||
        !engine_plan_save(graph, &graph->handle.heap, REPLACE_OWN_INPUT, &plan, &log->diags))
        return guard_leave(&guard, RG_MISUSE);
    return guard_finish(&guard, engine_save(graph, &plan, &log->diags));
}

rg_status rg_graph_write(rg_graph *graph, int descriptor, rg_format format, unsigned flags, rg_log *log)
{
    if (descriptor < 0)
        return guard_misuse(log, "a descriptor cannot be negative");
    GUARD(guard, &graph->handle, log);
    if (!is_format(format, &log->diags))
        return guard_leave(&guard, RG_MISUSE);
    return guard_finish(&guard, engine_write(graph, descriptor, format, flags, &log->diags));
}

rg_status rg_graph_print(rg_graph *graph, rg_format format, unsigned flags, const char **bytes, size_t *size,
                         rg_log *log)
{
    *bytes = "";
    if (size)
        *size = 0;
    GUARD(guard, &graph->handle, log);
    if (!is_format(format, &log->diags))
        return guard_leave(&guard, RG_MISUSE);
    graph->printed.length = 0;
    if (!engine_print(graph, &graph->printed, format, flags, &log->diags))
        return guard_leave(&guard, RG_FAILED);
    *bytes = writer_contents(&graph->printed).data;
    if (size)
        *size = graph->printed.length;
    return guard_leave(&guard, RG_OK);
}

void rg_graph_free(rg_graph *graph)
{
    handle_free(graph);
}
