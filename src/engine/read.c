/* Reading a graph in whichever format it is. */
#include <assert.h>

#include "base/file_type.h"
#include "engine/engine.h"
#include "syntax/parse.h"

void engine_start_graph(rg_graph *graph, const rg_rules *rules, const char *path)
{
    assert(rules->compiled);
    Heap *heap = &graph->handle.heap;
    graph->rules = rules;
    graph->format = format_by_id(RG_FORMAT_TEXT);
    graph->graph = graph_new(heap, &rules->program->ops);
    graph->counts = heap_new(heap, RuleCounts, rules->program->rules.count);
    graph->printed = writer_to_memory(heap);
    graph->graph->path = graph->source.path = arena_str(&graph->graph->arena, str_of(path)).data;
    graph->absolute_path = path_absolute(&graph->graph->arena, path);
}

static bool is_readable(int error, const char *path, Diags *diags)
{
    if (error)
        diag_error(diags, SPAN_OF_FILE(path), "cannot read it: %s", parse_source_error(error));
    return !error;
}

/* Text has to be followed by a NUL, so what was mapped is copied. */
static bool decode_text(rg_graph *graph, bool is_mapped, Diags *diags)
{
    Source *source = &graph->source;
    const char *other = sniff_file_type(source->text);
    if (other && !(graph->format->id == RG_FORMAT_JSON && str_starts_with(source->text, str_of("{\"")))) {
        diag_error(diags, SPAN_OF_FILE(source->path), "this is neither a model nor graph text but %s", other);
        return false;
    }
    if (source->text.length >= UINT32_MAX)
        return is_readable(EFBIG, source->path, diags);
    if (is_mapped)
        source->text = arena_str(&graph->graph->arena, source->text);
    return is_readable(parse_decode(&graph->handle.heap, &source->text), source->path, diags);
}

static bool read_source(const rg_graph *input, Graph *graph, const Program *program, Diags *diags)
{
    const char *path = graph->path = input->source.path;
    if (input->format->read(graph, &input->source, program, diags))
        return true;
    const Format *named = format_by_extension(path);
    if (!named->read)
        diag_error(diags, SPAN_OF_FILE(path), "regraft writes `%s` files, but does not read them", named->name);
    return false;
}

static bool parse_source(void *context, Graph *graph, Diags *diags)
{
    const rg_graph *input = context;
    bool is_read = read_source(input, graph, input->rules->program, diags);
    if (run_report_callback(graph, diags) || !is_read)
        return false;
    assert(!input->format->dialect || graph->dialect == input->format->dialect);
    return true;
}

/* Sets the source's text and the format. */
static bool load_source(rg_graph *graph, const Str *given, Diags *diags)
{
    Heap *heap = &graph->handle.heap;
    Source *source = &graph->source;
    bool is_mapped = !given && format_by_extension(source->path)->id != RG_FORMAT_TEXT;
    int error = 0;
    if (given) {
        source->text = arena_str(&graph->graph->arena, *given);
        heap->never_maps = true; /* nor its external data */
    } else if (is_mapped) {
        error = file_map(heap, source->path, &source->text);
    } else {
        error = file_read(heap, source->path, &source->text);
    }
    if (!is_readable(error, source->path, diags))
        return false;
    graph->format = format_sniff(source->path, source->text);
    return graph->format->is_binary || decode_text(graph, is_mapped, diags);
}

bool engine_read(rg_graph *graph, const Str *given, Diags *diags)
{
    return load_source(graph, given, diags) && parse_source(graph, graph->graph, diags);
}

/* The rules would lend their dialect to any text, so this reads it without them. */
static rg_status check_names_dialect(rg_graph *graph, Diags *diags)
{
    if (graph->format->dialect)
        return RG_OK;
    Heap *scratch = heap_child(&graph->handle.heap);
    Graph *plain = graph_new(scratch, NULL);
    Program no_rules = {.dialects = graph->rules->program->dialects};
    bool is_read = read_source(graph, plain, &no_rules, diags);
    bool has_dialect = plain->dialect, is_ir = plain->is_ir;
    heap_close(scratch);
    if (!is_read)
        return RG_FAILED;
    if (has_dialect)
        return RG_OK;
    diag_error(diags, SPAN_OF_FILE(graph->source.path), "there are no rules to run on this text");
    if (is_ir)
        diag_help(diags, "name them with `-r FILE`; `-r llvm` has the built-in ones for the `llvm` dialect");
    else
        diag_help(diags, "name them with `-r FILE`, or %s for the built-in ones",
                  format_advise_dialect(&graph->graph->arena, graph->format, engine_dialect(graph->rules)->name));
    return RG_MISUSE;
}

void engine_close(rg_graph *graph)
{
    if (graph)
        heap_close(&graph->handle.heap);
}

static void close_with_parent(void *graph)
{
    engine_close(graph);
}

static rg_status read_as_asked(rg_graph *graph, const OpenRequest *request, Diags *diags)
{
    if (!load_source(graph, request->text.data ? &request->text : NULL, diags))
        return RG_FAILED;
    rg_status status = RG_OK;
    if (request->rules_are_implied)
        status = check_names_dialect(graph, diags);
    if (status == RG_OK && !parse_source(graph, graph->graph, diags))
        return RG_FAILED;
    return status;
}

rg_status engine_open(Heap *parent, const OpenRequest *request, rg_graph **result, Diags *diags)
{
    rg_graph *graph = heap_defer(parent, sizeof(rg_graph), close_with_parent);
    graph->handle.heap = (Heap){.trap = parent->trap, .never_maps = parent->never_maps};
    engine_start_graph(graph, request->rules, request->path);
    rg_status status = read_as_asked(graph, request, diags);
    *result = NULL;
    if (status == RG_OK)
        *result = graph;
    else
        engine_close(graph);
    return status;
}

Replay engine_replay(rg_graph *graph, const rg_settings *settings)
{
    return (Replay){graph->rules->compiled, settings->settings, parse_source, graph};
}
