#include "graph/facts.h"

#include "graph/uses.h"

Facts *facts_of(Graph *graph, uint32_t analyses)
{
    assert(graph->links);
    if (!graph->facts) {
        graph->facts = heap_new(graph->heap, Facts, 1);
        *graph->facts = (Facts){analyses, .arena.heap = graph->heap};
    }
    Facts *facts = graph->facts;
    if (facts->capacity < graph->node_count) {
        size_t old = facts->capacity * analyses, size = (size_t)graph->node_capacity * analyses;
        facts->values = heap_resize(graph->heap, facts->values, size, sizeof(Val));
        facts->states = heap_resize(graph->heap, facts->states, size, 1);
        memset(facts->states + old, FACT_ABSENT, size - old);
        facts->capacity = graph->node_capacity;
    }
    return facts;
}

bool facts_drop(Facts *facts, NodeId value)
{
    bool had_any = false;
    for (uint32_t i = 0; value < facts->capacity && i < facts->analyses; i++) {
        had_any |= facts->states[facts_key(facts, value, i)] != FACT_ABSENT;
        facts->states[facts_key(facts, value, i)] = FACT_ABSENT;
    }
    return had_any;
}

/* Values flow into a nested graph from the operands of its node, and round a loop from its outputs. */
static bool push_inputs(Graph *graph, RegionId id, void *context)
{
    (void)context;
    vec_each (input, &graph_region(graph, id)->inputs)
        vec_push(graph->heap, &graph->walk, *input);
    return true;
}

void facts_forget(Graph *graph, NodeId node)
{
    size_t base = graph->walk.count;
    vec_push(graph->heap, &graph->walk, node);
    /* A case may have looked into the graphs of a node, at values that have no facts themselves. */
    while (graph->facts->look_inside && graph_has(graph, node, NODE_ATTACHED) &&
           (node = graph_region_of(graph, node)->owner))
        vec_push(graph->heap, &graph->walk, node);
    while (graph->walk.count > base) {
        node = vec_pop(&graph->walk);
        if (graph->facts->look_inside && graph_op(graph, node) == OP_RETURN && graph_region_of(graph, node)->owner)
            node = graph_region_of(graph, node)->owner;
        graph_each_nested(graph, node, push_inputs, NULL);
        for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
            NodeId value = graph_output(graph, node, i);
            if (!facts_drop(graph->facts, value))
                continue;
            graph_each_use (use, graph, value)
                vec_push(graph->heap, &graph->walk, graph_user(graph, use));
        }
    }
}

void facts_free(Graph *graph)
{
    if (!graph->facts)
        return;
    heap_free(graph->heap, graph->facts->values);
    heap_free(graph->heap, graph->facts->states);
    arena_free(&graph->facts->arena);
    heap_free(graph->heap, graph->facts);
    graph->facts = NULL;
}
