#include "observe/trace/trace.h"

#include "base/file.h"
#include "observe/trace/page.h"
#include "observe/trace/records.h"

/* Rules that loop would otherwise make a page that no browser opens. */
enum { MAX_PAGE_STEPS = 100000 };

struct Trace {
    Graph *graph;
    const char *path;
    AtomicFile *file;
    bool is_page;
    Writer records; /* those that the file has not had yet */
    Status *status;
    bool *is_described; /* for each rule */
    uint64_t *rounds;   /* for each pass */
    uint64_t steps;
    Losers losers; /* to the rewrite that comes next */
};

const char *trace_extension(const char *path)
{
    if (path_has_extension(path, ".jsonl"))
        return ".jsonl";
    return path_has_extension(path, ".html") ? ".html" : NULL;
}

/* In a page, a `<` could end the element that holds the records. It only occurs in strings, where it has an escape. */
static void flush_records(Trace *trace)
{
    Writer *out = &trace->file->writer;
    Str rest = writer_contents(&trace->records);
    for (const char *bracket; trace->is_page && (bracket = memchr(rest.data, '<', rest.length));) {
        size_t length = (size_t)(bracket - rest.data);
        writer_bytes(out, rest.data, length);
        writer_text(out, "\\u003c");
        rest = (Str){bracket + 1, rest.length - length - 1};
    }
    writer_str(out, rest);
    trace->records.length = 0;
}

Trace *trace_open(Graph *graph, const Program *program, const char *input, const char *path, Diags *diags)
{
    Heap *heap = graph->heap;
    AtomicFile *file;
    if (!file_check_written(file_create_expendable(heap, path, &file), path, diags))
        return NULL;
    Trace *trace = heap_new(heap, Trace, 1);
    *trace = (Trace){
        .graph = graph,
        .path = arena_str(&graph->arena, str_of(path)).data,
        .file = file,
        .is_page = path_has_extension(path, ".html"),
        .records = writer_to_memory(heap),
        .status = status_new(heap, program, NULL),
        .is_described = heap_new(heap, bool, program->rules.count),
        .rounds = heap_new(heap, uint64_t, program->passes.count),
    };
    if (trace->is_page)
        writer_text(&file->writer, trace_page_head);
    record_start(&trace->records, graph, input);
    return trace;
}

static void describe_rules(Trace *trace, const Pass *pass)
{
    vec_each (member, &pass->members) {
        if (!trace->is_described[member->rule->def.index])
            record_rule(&trace->records, member->rule);
        trace->is_described[member->rule->def.index] = true;
    }
}

static void notify(void *context, Graph *graph, const Event *event)
{
    Trace *trace = context;
    uint64_t *rounds = &trace->rounds[event->pass->def.index];
    status_observer(trace->status).notify(trace->status, graph, event);
    switch (event->kind) {
    case EVENT_PASS_BEGIN:
        describe_rules(trace, event->pass);
        record_pass(&trace->records, event);
        break;
    case EVENT_FIRED:
        if (++trace->steps <= MAX_PAGE_STEPS || !trace->is_page)
            record_rewrite(&trace->records, graph, event, MAX(*rounds, 1) - event->rounds_behind, &trace->losers);
        trace->losers.count = 0;
        break;
    case EVENT_LOST: vec_push(graph->heap, &trace->losers, event->rule); return;
    case EVENT_PASS_END: record_pass_end(&trace->records, graph, event, *rounds); break;
    case EVENT_GROWTH: record_growth(&trace->records, event, *rounds - event->rounds_behind); break;
    case EVENT_EXTRACTED: record_egraph(&trace->records, graph, event); break;
    case EVENT_ROUND: ++*rounds; return;
    default: return;
    }
    flush_records(trace);
}

Observer trace_observer(Trace *trace)
{
    return (Observer){.notify = notify, .context = trace, .detailed = true};
}

static void add_row(void *records, const StatusRow *row)
{
    record_status(records, row);
}

bool trace_close(Trace *trace, RunEnd end, Diags *diags)
{
    status_each_row(trace->status, add_row, &trace->records);
    record_end(&trace->records, trace->graph, end, trace->steps);
    flush_records(trace);
    if (trace->is_page)
        writer_text(&trace->file->writer, trace_page_tail);
    return file_check_written(file_commit(trace->file), trace->path, diags);
}
