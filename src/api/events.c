#include "api/events.h"

#include "api/context.h"

static bool public_kind(EventKind kind, rg_event_kind *result)
{
    static const struct {
        EventKind kind;
        rg_event_kind shown;
    } KINDS[] = {
        {EVENT_PASS_BEGIN, RG_EVENT_PASS_BEGIN},
        {EVENT_PASS_END, RG_EVENT_PASS_END},
        {EVENT_ROUND, RG_EVENT_ROUND},
        {EVENT_FIRED, RG_EVENT_FIRED},
        {EVENT_CONDITION, RG_EVENT_CONDITION},
        {EVENT_REFUSED, RG_EVENT_REFUSED},
        {EVENT_LOST, RG_EVENT_LOST},
    };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        *result = KINDS[i].shown;
        if (KINDS[i].kind == kind)
            return true;
    }
    return false;
}

static void notify(void *handle, Graph *graph, const Event *event)
{
    const rg_graph *watched = handle;
    rg_event shown = {
        .pass = event->pass->def.name.data,
        .reason = event->reason,
        .round = event->round,
    };
    if (event->rule)
        shown.rule = event->rule->def.name.data;
    if (event->winner)
        shown.reason = event->winner->def.name.data;
    if (event->kind == EVENT_FIRED)
        shown.count = event->count;
    if (!public_kind(event->kind, &shown.kind) || !watched->watcher || graph->host.failure)
        return;
    rg_context context = {ROLE_READER, graph, .self = event->node, .what = "the watcher"};
    context_open(&context);
    watched->watcher(&context, &shown, watched->watcher_data);
    context_return(&context);
    context_close(&context);
}

Observer api_watcher(rg_graph *graph)
{
    return (Observer){.notify = notify, .context = graph, .detailed = true};
}

void rg_graph_watch(rg_graph *graph, rg_watcher *watcher, void *data)
{
    graph->watcher = watcher;
    graph->watcher_data = data;
}
