/* Reading a graph outside any callback. */
#include "api/view.h"

#include "api/context.h"
#include "api/guard.h"
#include "graph/uses.h"

void view_end(rg_graph *graph)
{
    rg_context *view = graph->view;
    if (!view)
        return;
    if (view->exhausted)
        heap_exhausted(&graph->handle.heap);
    context_close(view);
    heap_free(&graph->handle.heap, view);
    graph->view = NULL;
    graph->graph->host.failure = NULL;
    graph->graph->host.is_misuse = false;
}

rg_status rg_graph_view(rg_graph *graph, rg_context **context, rg_log *log)
{
    *context = NULL;
    GUARD(guard, &graph->handle, log);
    view_end(graph);
    graph_track(graph->graph);
    graph->view = heap_new(&graph->handle.heap, rg_context, 1);
    *graph->view = (rg_context){ROLE_READER, graph->graph, .what = "reading the graph"};
    context_open(graph->view);
    *context = graph->view;
    return guard_leave(&guard, RG_OK);
}
