/* The check that a rewrite inside a local function does not make it call itself. */
#include "rewrite/checks.h"

typedef struct CallSearch {
    const IntMap *functions;
    IntMap seen;
    IdVec pending;
} CallSearch;

static bool push_region(Graph *graph, RegionId region, void *context)
{
    CallSearch *search = context;
    if (!(*intmap_at(graph->heap, &search->seen, region))++)
        vec_push(graph->heap, &search->pending, region);
    return true;
}

static void push_callees(Graph *graph, NodeId node, CallSearch *search)
{
    RegionId body = intmap_get(search->functions, graph_op(graph, node));
    if (body && graph_region(graph, body)->kind == REGION_FUNCTION)
        push_region(graph, body, search);
    graph_each_nested(graph, node, push_region, search);
}

const char *plan_check_recursion(Rewriter *rewriter, const Plan *plan)
{
    Graph *graph = rewriter->graph;
    RegionId home = graph_outermost(graph, graph->infos[plan->replacements[0].root].region);
    if (home == MAIN_REGION)
        return NULL;
    CallSearch search = {.functions = rewriter->functions};
    for (uint32_t i = 0; i < plan->placement_count; i++)
        if (!graph_has(graph, plan->placements[i].node, NODE_ATTACHED))
            push_callees(graph, plan->placements[i].node, &search);
    for (size_t next = 0; next < search.pending.count; next++)
        graph_each_node (node, graph, search.pending.items[next])
            push_callees(graph, node, &search);
    bool recurses = intmap_get(&search.seen, home);
    intmap_free(graph->heap, &search.seen);
    vec_free(graph->heap, &search.pending);
    return recurses ? "a local function would call itself, which would make a cycle" : NULL;
}
