#include "lsp/diagnostics.h"

#include "check/conflicts/conflicts.h"
#include "formats/text/text.h"
#include "ir/lower.h"
#include "lsp/names/outline.h"
#include "lsp/report.h"
#include "os/clock.h"
#include "syntax/parse.h"
#include "verify/rule_test.h"

enum { CONFLICT_SECONDS = 10 };

void diagnostics_mark_all(Workspace *workspace)
{
    vec_each (document, &workspace->documents)
        (*document)->is_stale = true;
}

void diagnostics_mark_readers(Workspace *workspace, Document *changed)
{
    changed->is_stale = true;
    vec_each (document, &workspace->documents)
        vec_each (path, &(*document)->report.sources)
            (*document)->is_stale |= strcmp(*path, changed->source.path) == 0;
}

/* Checking */

static void check_tests(Loaded loaded, Heap *heap)
{
    for (const Decl *decl = loaded.module->decls; decl; decl = decl->next)
        if (decl->kind == DECL_TEST)
            rule_test_check(loaded.program, loaded.module, decl, heap, loaded.diags);
}

static Found check_rules(Request *request, const Document *document)
{
    Loaded loaded = workspace_load(request->workspace, request->heap, document->source.path);
    if (ir_lower(loaded.program, loaded.diags))
        check_tests(loaded, request->heap);
    return (Found){document, loaded.module, .problems = loaded.diags};
}

/* The reader stops at its first error. The parser alone can go on. */
static Found check_graph(Request *request, const Document *document)
{
    Loaded loaded = workspace_start_rules(request->workspace, request->heap);
    Graph *graph = graph_new(request->heap, NULL);
    graph->path = document->source.path;
    if (!text_read(graph, &document->source, loaded.program, loaded.diags))
        parse_check_graph_text(request->heap, &document->source, loaded.diags);
    return (Found){document, .problems = loaded.diags};
}

/* Publishing */

static void close_report(void *report)
{
    heap_close(&((Report *)report)->heap);
}

/* It closes with the request's heap. */
static Report *new_report(Request *request, Found found)
{
    Report *report = heap_defer(request->heap, sizeof(Report), close_report);
    report->heap.trap = request->heap->trap;
    report_make(request, found, report);
    return report;
}

/* Leaves the document's old report in the place of the new one. */
static void publish(const Request *request, Document *document, Report *report)
{
    Report old = document->report;
    document->report = *report;
    *report = old;
    transport_send(request->transport, document->report.notification);
}

static void refresh_document(const Request *outer, Document *document)
{
    Heap heap = {.trap = outer->heap->trap};
    Request request = {.workspace = outer->workspace, &heap, .arena.heap = &heap, .initialize = outer->initialize};
    Found found = document->is_graph ? check_graph(&request, document) : check_rules(&request, document);
    Report *report = new_report(&request, found);
    if (report->digest != document->report.digest)
        publish(outer, document, report);
    document->is_stale = false;
    heap_close(&heap);
}

void diagnostics_refresh(Request *request)
{
    vec_each (document, &request->workspace->documents)
        if ((*document)->is_stale)
            refresh_document(request, *document);
}

void diagnostics_withdraw(Request *request, const Document *document)
{
    Writer params = writer_to_memory(request->heap);
    writer_text(&params, "{\"uri\":");
    json_write_text(&params, document->uri);
    writer_text(&params, ",\"diagnostics\":[]}");
    request_tell(request, "textDocument/publishDiagnostics", writer_contents(&params));
}

/* Conflicts */

static void publish_conflicts(Request *request)
{
    Report *report = request->state;
    Document *document = workspace_document(request->workspace, request->path);
    if (document && !document->is_stale && document->report.digest == report->digest)
        publish(request, document, report);
}

static void find_conflicts(Request *request)
{
    const Document *document = workspace_document(request->workspace, request->path);
    Loaded loaded = workspace_load(request->workspace, request->heap, request->path);
    if (!engine_compile(loaded.rules, loaded.diags))
        return;
    check_tests(loaded, request->heap);
    Diags *notes = diag_new(request->heap);
    notes->keeps_parts = true;
    request->deadline = os_clock() + CONFLICT_SECONDS;
    CheckRequest check = {.notes = notes, .should_stop = request_should_stop, .context = request};
    conflicts_check(loaded.rules->compiled, check, request->heap, loaded.diags);
    if (request_should_stop(request)) {
        diag_warning(notes, (Span){0}, "the search for overlaps and loops was stopped after %d s", CONFLICT_SECONDS);
        diag_help(notes, "`regraft check` has no such limit");
    }
    request->state = new_report(request, (Found){document, loaded.module, loaded.diags, notes});
    request->conclude = publish_conflicts;
}

void diagnostics_check_conflicts(Request *request, const Document *document)
{
    if (document->is_graph)
        return;
    request->work = find_conflicts;
    request->path = document->source.path;
}

/* Fixes */

static bool wants_quick_fixes(Request *request)
{
    const Json *kinds = request_get(request, request->params, "context.only");
    json_each (kind, kinds)
        if (str_is(span_text(json_span(&request->message, kind)), "quickfix"))
            return true;
    return !kinds;
}

static bool touches(const Fix *fix, uint32_t start, uint32_t end)
{
    return fix->start <= end && start <= fix->end;
}

/* An editor in a terminal shows a message beside its line, so the cursor is seldom on the mistake itself. */
static void widen_to_line(const Document *document, uint32_t *start, uint32_t *end)
{
    vec_each (fix, &document->report.fixes)
        if (touches(fix, *start, *end))
            return;
    *start = outline_line_start(document->source.text, *start);
    *end += (uint32_t)strcspn(document->source.text.data + *end, "\n");
}

void diagnostics_offer_fixes(Request *request)
{
    const Document *document = request_document(request);
    uint32_t start, end;
    if (!document || !request_offset(request, document, "range.start", &start) ||
        !request_offset(request, document, "range.end", &end))
        return;
    widen_to_line(document, &start, &end);
    bool are_wanted = wants_quick_fixes(request);
    writer_char(&request->result, '[');
    vec_each (fix, &document->report.fixes) {
        if (are_wanted && touches(fix, start, end)) {
            json_separate(&request->result);
            writer_str(&request->result, fix->action);
        }
    }
    writer_char(&request->result, ']');
}
