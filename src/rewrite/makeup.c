#include "rewrite/makeup.h"

/* How many of the nodes that die with a root are searched. */
enum { MAX_DYING = 64 };

static void reach(Matcher *matcher, Makeup *makeup, NodeId value)
{
    Graph *graph = matcher->graph;
    NodeId node = graph_producer(graph, value);
    if ((*intmap_at(matcher->heap, &makeup->seen, node))++ || graph_has(graph, node, NODE_ATTACHED))
        return;
    if (graph_op(graph, node) >= OP_FIRST)
        vec_push(matcher->heap, &makeup->drafts, node);
    else if (graph_op(graph, node) == OP_CONST)
        vec_push(matcher->heap, &makeup->constants, node);
}

/* A preview's root is a draft, whose inputs are the concern of the attempt that made them. */
Makeup makeup_find(Matcher *matcher, const Plan *plan)
{
    Graph *graph = matcher->graph;
    Makeup makeup = {0};
    NodeId self = graph_producer(graph, vm_attempt(matcher)->self);
    for (uint32_t i = 0; vm_attempt(matcher)->is_preview && i < graph_arity(graph, self); i++)
        *intmap_at(matcher->heap, &makeup.seen, graph_producer(graph, graph_operand(graph, self, i))) = 1;
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        reach(matcher, &makeup, plan->replacements[i].result);
    for (size_t next = 0; next < makeup.drafts.count; next++)
        for (uint32_t i = 0; i < graph_arity(graph, makeup.drafts.items[next]); i++)
            reach(matcher, &makeup, graph_operand(graph, makeup.drafts.items[next], i));
    return makeup;
}

void makeup_free(Matcher *matcher, Makeup *makeup)
{
    vec_free(matcher->heap, &makeup->drafts);
    vec_free(matcher->heap, &makeup->constants);
    intmap_free(matcher->heap, &makeup->seen);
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

static bool contains(Matcher *matcher, NodeId node, Search *search)
{
    Graph *graph = matcher->graph;
    RegionId body = intmap_get(&matcher->functions, graph_op(graph, node));
    return search->test(graph, node, search->context) || !graph_each_nested(graph, node, none_passes, search) ||
           (body && !none_passes(graph, body, search));
}

bool makeup_removes(Matcher *matcher, const Plan *plan, const Makeup *makeup, NodeTest *test, void *context)
{
    Graph *graph = matcher->graph;
    NodeId dying[MAX_DYING];
    uint32_t count = 0;
    for (; count < MIN(plan->replacement_count, MAX_DYING); count++)
        dying[count] = graph_producer(graph, plan->replacements[count].root);
    for (uint32_t next = 0; next < count; next++) {
        if (contains(matcher, dying[next], &(Search){test, context}))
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

bool makeup_removes_op(Matcher *matcher, const Plan *plan, const Makeup *makeup, OpId op)
{
    return makeup_removes(matcher, plan, makeup, has_op, &op);
}
