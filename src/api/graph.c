/* Reading graphs, and running rules on them. */
#include "api/build.h"
#include "api/context.h"
#include "api/guard.h"
#include "base/file.h"
#include "base/file_type.h"
#include "check/loops/loop.h"
#include "dialects/onnx/onnx.h"
#include "formats/text/text.h"
#include "observe/status.h"
#include "syntax/parse.h"
#include "verify/verify.h"

/* Text has to be followed by a NUL. So what says that it is text is read, and what turns out to be is copied. */
static bool load_source(rg_graph *graph, const Str *given, Diags *diags)
{
    Heap *heap = &graph->handle.heap;
    const char *path = graph->source.path;
    bool is_mapped = !given && !path_has_extension(path, ".graph");
    Str bytes = given ? arena_str(&graph->graph->arena, *given) : (Str){0};
    int error = given ? 0 : is_mapped ? file_map(heap, path, &bytes) : file_read(heap, path, &bytes);
    graph->is_onnx = onnx_is_model(path, bytes);
    graph->source.text = bytes;
    if (!error && graph->is_onnx)
        return true;
    if (sniff_file_type(bytes)) {
        diag_error(diags, SPAN_OF_FILE(path), "this is neither a model nor graph text but %s", sniff_file_type(bytes));
        return false;
    }
    if (!error && bytes.length >= UINT32_MAX)
        error = EFBIG;
    if (!error && is_mapped)
        graph->source.text = arena_str(&graph->graph->arena, bytes);
    if (!error)
        error = parse_decode(heap, &graph->source.text);
    if (error)
        diag_error(diags, SPAN_OF_FILE(path), "cannot read it: %s", parse_source_error(error));
    return !error;
}

static bool decode(const rg_graph *input, Graph *graph, Diags *diags)
{
    return input->is_onnx ? onnx_read(graph, input->source.text, input->source.path, diags)
                          : text_read(graph, &input->source, input->rules->program, diags);
}

static bool decode_again(void *context, Graph *graph, Diags *diags)
{
    const rg_graph *input = context;
    graph->path = input->source.path;
    return decode(input, graph, diags);
}

Replay api_replay(rg_graph *graph, const rg_settings *settings)
{
    return (Replay){graph->rules->compiled, settings->settings, decode_again, graph};
}

/* Where a new graph comes from: the callback, or else the bytes, or else the file at `path`. */
typedef struct Origin {
    const char *path;
    const Str *bytes;
    bool never_maps;
    rg_visitor *build;
    void *data;
} Origin;

static rg_status fill(rg_graph *graph, const Origin *origin, Diags *diags)
{
    Heap *heap = &graph->handle.heap;
    const Program *program = graph->rules->program;
    graph->graph = graph_new(heap, &program->ops);
    graph->counts = heap_new(heap, RuleCounts, program->rules.count);
    graph->printed = writer_to_memory(heap);
    graph->graph->path = graph->source.path = arena_str(&graph->graph->arena, str_of(origin->path)).data;
    graph->absolute_path = path_absolute(&graph->graph->arena, origin->path);
    if (origin->build)
        api_build(graph->graph, program, origin->build, origin->data);
    bool is_whole = origin->build || (load_source(graph, origin->bytes, diags) && decode(graph, graph->graph, diags));
    return context_report(graph->graph, is_whole ? RG_OK : RG_FAILED, diags);
}

static rg_status start(rg_graph *graph, const Origin *origin, rg_log *log)
{
    GUARD(guard, &graph->handle, log);
    return guard_leave(&guard, fill(graph, origin, &log->diags));
}

static rg_status create(const rg_rules *rules, const Origin *origin, rg_graph **graph, rg_log *log)
{
    *graph = NULL;
    if (!rules->compiled)
        return guard_misuse(log, "a graph needs rules that have been compiled");
    rg_graph *made = handle_new(sizeof(rg_graph), log);
    if (!made)
        return RG_NO_MEMORY;
    made->rules = rules;
    made->handle.heap.never_maps = origin->never_maps;
    rg_status status = start(made, origin, log);
    if (status == RG_OK)
        *graph = made;
    else
        rg_graph_free(made);
    return status;
}

rg_status rg_graph_read(const rg_rules *rules, const char *path, rg_graph **graph, rg_log *log)
{
    return create(rules, &(Origin){.path = path}, graph, log);
}

rg_status rg_graph_read_unmapped(const rg_rules *rules, const char *path, rg_graph **graph, rg_log *log)
{
    return create(rules, &(Origin){path, .never_maps = true}, graph, log);
}

rg_status rg_graph_parse(const rg_rules *rules, const char *name, const void *bytes, size_t size, rg_graph **graph,
                         rg_log *log)
{
    return create(rules, &(Origin){name, &(Str){bytes, size}, .never_maps = true}, graph, log);
}

rg_status rg_graph_build(const rg_rules *rules, const char *name, rg_visitor *build, void *data, rg_graph **graph,
                         rg_log *log)
{
    *graph = NULL;
    if (!build)
        return guard_misuse(log, "building a graph needs a callback");
    return create(rules, &(Origin){name, .build = build, .data = data}, graph, log);
}

static RunEnd run_as_set(rg_graph *graph, const RunRequest *request, Diags *diags)
{
    if (!request->settings->verify)
        return run_program(request, graph->graph, diags);
    if (!graph->verifier)
        graph->verifier = verify_new(&graph->handle.heap);
    return verify_run(graph->verifier, request, graph->graph, true, diags);
}

/* Chains the watcher and the status, where they are wanted, in front of the graph's own observers. */
static const Observer *observers_for(rg_graph *graph, const rg_settings *settings, Observer room[2])
{
    const Observer *first = graph->observers;
    if (graph->watcher) {
        room[0] = api_watcher(graph);
        room[0].next = first;
        first = &room[0];
    }
    if (!settings->wants_status && !settings->wants_times)
        return first;
    if (!graph->status)
        graph->status = status_new(&graph->handle.heap, graph->rules->program, NULL);
    if (settings->wants_times)
        status_add_times(graph->status, graph->counts);
    room[1] = status_observer(graph->status);
    room[1].next = first;
    return &room[1];
}

/* Whether reading the source again and running on it would show this run, and call nothing back. */
static bool can_replay(const rg_graph *graph)
{
    return graph->source.text.data && !graph->rules->has_callbacks && !rg_graph_fired(graph, NULL);
}

rg_status rg_run(const rg_settings *settings, rg_graph *graph, rg_log *log)
{
    if (settings->handle.exhausted)
        return guard_misuse(log, "memory ran out in these settings");
    if (settings->rules != graph->rules)
        return guard_misuse(log, "the graph and the settings were made for different rules");
    GUARD(guard, &graph->handle, log);
    Unsettled unsettled;
    Observer observers[2];
    bool is_as_read = can_replay(graph);
    RunRequest request = {
        .compiled = graph->rules->compiled,
        .settings = settings->settings,
        .observers = observers_for(graph, settings, observers),
        .controller = graph->controller,
        .timed = graph->timed || settings->wants_times,
        .counts = graph->counts,
        .unsettled = is_as_read ? &unsettled : NULL,
    };
    graph->handle.is_calling_back = graph->watcher || graph->rules->has_callbacks;
    RunEnd end = run_as_set(graph, &request, &log->diags);
    graph->handle.is_calling_back = false;
    if (end == RUN_UNSETTLED && is_as_read) {
        Replay replay = api_replay(graph, settings);
        loop_report(&replay, &unsettled, graph->graph, &log->diags);
    }
    rg_status status = end == RUN_DONE ? RG_OK : end == RUN_UNSETTLED ? RG_UNSETTLED : RG_FAILED;
    return guard_leave(&guard, context_report(graph->graph, status, &log->diags));
}

size_t rg_graph_node_count(const rg_graph *graph)
{
    return graph->handle.exhausted ? 0 : graph->graph->operator_count;
}

uint64_t rg_graph_fired(const rg_graph *graph, const char *rule)
{
    const Program *program = graph->rules->program;
    uint64_t fired = 0;
    for (size_t i = 0; i < program->rules.count && !graph->handle.exhausted; i++)
        if (!rule || str_is(program->rules.items[i]->def.name, rule))
            fired += graph->counts[i].fired;
    return fired;
}

void rg_graph_free(rg_graph *graph)
{
    handle_free(graph);
}
