#include "rewrite/makeup.h"

#include "graph/uses.h"

/* How many of the nodes that die with a root are searched. */
enum { MAX_DYING = 64 };

static void reach(Graph *graph, Makeup *makeup, NodeId value)
{
    NodeId node = graph_producer(graph, value);
    if ((*intmap_at(graph->heap, &makeup->seen, node))++ || graph_has(graph, node, NODE_ATTACHED))
        return;
    if (graph_op(graph, node) >= OP_FIRST)
        vec_push(graph->heap, &makeup->drafts, node);
    else if (graph_op(graph, node) == OP_CONST)
        vec_push(graph->heap, &makeup->constants, node);
}

Makeup makeup_find(Graph *graph, const Plan *plan, NodeId outer)
{
    Makeup makeup = {0};
    for (uint32_t i = 0; outer && i < graph_arity(graph, outer); i++)
        *intmap_at(graph->heap, &makeup.seen, graph_producer(graph, graph_operand(graph, outer, i))) = 1;
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        reach(graph, &makeup, plan->replacements[i].result);
    for (size_t next = 0; next < makeup.drafts.count; next++)
        for (uint32_t i = 0; i < graph_arity(graph, makeup.drafts.items[next]); i++)
            reach(graph, &makeup, graph_operand(graph, makeup.drafts.items[next], i));
    return makeup;
}

void makeup_free(Graph *graph, Makeup *makeup)
{
    vec_free(graph->heap, &makeup->drafts);
    vec_free(graph->heap, &makeup->constants);
    intmap_free(graph->heap, &makeup->seen);
}

typedef struct Search {
    NodeTest *test;
    void *context;
} Search;

static bool none_passes(Graph *graph, RegionId region, void *context)
{
    const Search *search = context;
    graph_each_node (node, graph, region)
        if (search->test(graph, node, search->context) || !graph_each_nested(graph, node, none_passes, context))
            return false;
    return true;
}

static bool contains(Rewriter *rewriter, NodeId node, Search *search)
{
    Graph *graph = rewriter->graph;
    RegionId body = intmap_get(rewriter->functions, graph_op(graph, node));
    return search->test(graph, node, search->context) || !graph_each_nested(graph, node, none_passes, search) ||
           (body && !none_passes(graph, body, search));
}

bool makeup_removes(Rewriter *rewriter, const Plan *plan, const Makeup *makeup, NodeTest *test, void *context)
{
    Graph *graph = rewriter->graph;
    NodeId dying[MAX_DYING];
    uint32_t count = 0;
    for (; count < MIN(plan->replacement_count, MAX_DYING); count++)
        dying[count] = graph_producer(graph, plan->replacements[count].root);
    for (uint32_t next = 0; next < count; next++) {
        if (contains(rewriter, dying[next], &(Search){test, context}))
            return true;
        for (uint32_t i = 0; i < graph_arity(graph, dying[next]) && count < MAX_DYING; i++) {
            NodeId input = graph_operand(graph, dying[next], i), node = graph_producer(graph, input);
            if (graph_op(graph, node) >= OP_FIRST && graph_use_count(graph, input) == 1 &&
                !intmap_get(&makeup->seen, node))
                dying[count++] = node;
        }
    }
    return false;
}

static bool has_op(Graph *graph, NodeId node, void *op)
{
    return graph_op(graph, node) == *(OpId *)op;
}

bool makeup_removes_op(Rewriter *rewriter, const Plan *plan, const Makeup *makeup, OpId op)
{
    return makeup_removes(rewriter, plan, makeup, has_op, &op);
}
