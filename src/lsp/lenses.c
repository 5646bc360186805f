#include "lsp/lenses.h"

#include "base/file.h"
#include "lsp/commands.h"
#include "lsp/runs.h"

/* Each is tried at every node, so only the first of those that have not fired get their reason. */
enum { MAX_EXPLAINED = 100 };

typedef struct Lenses {
    Request *request;
    const Document *document;
    Loaded loaded;
    SampleRun run;  /* without `diags` if there was none */
    Survey *survey; /* of the rules that have not fired; or NULL */
} Lenses;

static void write_lens(const Lenses *lenses, const Decl *decl, const char *title, const char *command)
{
    Request *request = lenses->request;
    const Document *document = lenses->document;
    Writer *out = &request->result;
    json_separate(out);
    writer_text(out, "{\"range\":");
    request_write_range(request, out, decl->span);
    writer_text(out, ",\"command\":{\"title\":");
    json_write_text(out, title);
    writer_printf(out, ",\"command\":\"%s\",\"arguments\":[", command);
    json_write_text(out, document->uri);
    writer_char(out, ',');
    json_write_string(out, decl->name);
    writer_printf(out, ",%u]}}",
                  lines_position(&document->lines, POSITIONS_UTF8, decl->span.offset + document->mark).line);
}

/* The run */

static const Rule *rule_of(const Lenses *lenses, const Decl *decl)
{
    return (const Rule *)lenses->loaded.program->defs.items[decl->def];
}

/* A family counts as one. */
static uint64_t count_fired(const Lenses *lenses, const Decl *decl)
{
    if (decl->kind == DECL_RULE)
        return lenses->run.graph->counts[rule_of(lenses, decl)->def.index].fired;
    uint64_t fired = 0;
    for (const Decl *member = decl->body; member; member = member->next)
        fired += count_fired(lenses, member);
    return fired;
}

static void run_on_graph(Lenses *lenses)
{
    const Loaded *loaded = &lenses->loaded;
    if (!lenses->request->workspace->configuration.graph || !engine_compile(loaded->rules, loaded->diags))
        return;
    lenses->run = runs_start(lenses->request, loaded->rules, NULL);
    if (lenses->run.end != RUN_DONE)
        return;
    bool *is_idle = heap_new(lenses->request->heap, bool, loaded->program->rules.count);
    size_t idle = 0;
    vec_each (rule, &loaded->program->rules) {
        if ((*rule)->def.module == loaded->module && !lenses->run.graph->counts[(*rule)->def.index].fired)
            is_idle[(*rule)->def.index] = idle++ < MAX_EXPLAINED;
    }
    if (!idle)
        return;
    SampleRun again = runs_start(lenses->request, loaded->rules, &(Question){.rules = is_idle});
    if (again.end == RUN_DONE)
        lenses->survey = again.survey;
}

/* Of a family, the member that came nearest. */
static void write_reason(const Lenses *lenses, const Decl *decl, Writer *out)
{
    const Inquiry *chosen = NULL;
    const Finding *nearest = NULL;
    vec_each (entry, &lenses->survey->entries) {
        const Finding *finding = &entry->finding;
        if (!entry->is_void && finding->rule->def.decl->span.offset == decl->span.offset &&
            (!nearest || finding_compare(finding, nearest) < 0))
            nearest = finding;
    }
    vec_each (inquiry, &lenses->survey->inquiries)
        if (inquiry->rule->def.decl->span.offset == decl->span.offset && (!nearest || nearest->rule == inquiry->rule))
            chosen = inquiry;
    if (!chosen)
        return;
    writer_text(out, ": ");
    survey_write_nearest(lenses->survey, chosen, out);
}

static void write_failure(const SampleRun *run, Str graph, Writer *out)
{
    writer_printf(out, "cannot run on %.*s", STR_ARG(graph));
    vec_each (diagnostic, &run->diags->items) {
        if (diagnostic->severity == SEVERITY_ERROR) {
            writer_printf(out, ": %.*s", STR_ARG(diagnostic->parts.items[0].text));
            break;
        }
    }
}

static const char *describe_run(const Lenses *lenses, const Decl *decl)
{
    const SampleRun *run = &lenses->run;
    Str graph = path_base(str_of(lenses->request->workspace->configuration.graph));
    Writer out = writer_to_memory(lenses->request->heap);
    if (run->end == RUN_FAILED || run->end == RUN_MISUSED) {
        write_failure(run, graph, &out);
        return writer_contents(&out).data;
    }
    uint64_t fired = count_fired(lenses, decl);
    if (fired)
        writer_printf(&out, "fired %llu time%s on %.*s", (unsigned long long)fired, plural_s(fired), STR_ARG(graph));
    else
        writer_printf(&out, "did not fire on %.*s", STR_ARG(graph));
    if (run->end == RUN_STOPPED)
        writer_printf(&out, ", in the first %d s", RUN_SECONDS);
    else if (run->end == RUN_UNSETTLED)
        writer_text(&out, ", and the run did not settle");
    else if (!fired && lenses->survey)
        write_reason(lenses, decl, &out);
    return writer_contents(&out).data;
}

/* The list */

static void write_lenses(const Lenses *lenses, const Decl *decls)
{
    for (const Decl *decl = decls; decl; decl = decl->next) {
        if (decl->kind == DECL_PASS)
            write_lenses(lenses, decl->body);
        if (decl->kind == DECL_TEST)
            write_lens(lenses, decl, "Run test", COMMAND_TEST);
        if (decl->kind != DECL_RULE && decl->kind != DECL_FAMILY)
            continue;
        write_lens(lenses, decl, "Prove", COMMAND_PROVE);
        if (lenses->run.diags)
            write_lens(lenses, decl, describe_run(lenses, decl), COMMAND_EXPLAIN);
    }
}

static void list(Request *request)
{
    Lenses lenses = {request, .document = request_document(request)};
    writer_char(&request->result, '[');
    if (!lenses.document->is_graph) {
        lenses.loaded = workspace_load(request->workspace, request->heap, lenses.document->source.path);
        run_on_graph(&lenses);
        write_lenses(&lenses, lenses.loaded.module->decls);
    }
    writer_char(&request->result, ']');
}

void lenses_list(Request *request)
{
    if (!request_document(request))
        return;
    if (request->workspace->configuration.graph)
        request->work = list;
    else
        list(request);
}

void lenses_refresh(Request *request)
{
    if (request_client_can(request, "workspace.codeLens.refreshSupport"))
        request_ask(request, "workspace/codeLens/refresh", NULL);
}
