#include "lsp/runs.h"

#include "os/clock.h"

typedef struct Watch {
    Request *request;
    const Controller *inner; /* or NULL */
} Watch;

static Verdict decide(void *context, Graph *graph, const Event *event)
{
    const Watch *watch = context;
    if (request_should_stop(watch->request))
        return VERDICT_STOP;
    if (watch->inner)
        return watch->inner->decide(watch->inner->context, graph, event);
    return VERDICT_FIRE;
}

SampleRun runs_start(Request *request, const rg_rules *rules, const Question *question)
{
    SampleRun run = {.end = RUN_FAILED, .diags = diag_new(request->heap)};
    run.diags->keeps_parts = true;
    OpenRequest open = {rules, .path = request->workspace->configuration.graph};
    const Document *document = workspace_find(request->workspace, &request->arena, open.path);
    if (document)
        open.text = document->source.text;
    else if (os_file_info(open.path).kind == FILE_SPECIAL) /* a device or a pipe may never end */
        diag_error(run.diags, SPAN_OF_FILE(open.path), "it is not a regular file");
    if (run.diags->errors || engine_open(request->heap, &open, &run.graph, run.diags) != RG_OK)
        return run;
    Heap *heap = &run.graph->handle.heap;
    rg_settings *settings = heap_new(heap, rg_settings, 1);
    *settings = (rg_settings){.rules = rules, .settings = settings_new(heap, rules->program)};
    Watch watch = {.request = request};
    RunHooks hooks = {.controller = &(Controller){decide, &watch}};
    if (question)
        run.survey = survey_new(heap, rules->compiled, settings->settings, *question, run.diags);
    if (run.survey) {
        hooks.observers = &run.survey->observer;
        watch.inner = &run.survey->controller;
    }
    request->deadline = os_clock() + RUN_SECONDS;
    run.end = engine_run(run.graph, settings, hooks, run.diags);
    if (run.survey && (request->is_cancelled || (run.end != RUN_DONE && !run.survey->examiner)))
        run.survey = NULL;
    if (run.survey)
        survey_finish(run.survey, run.graph->graph, run.end == RUN_DONE, run.diags);
    return run;
}
