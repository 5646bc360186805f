#include "graph/downstream.h"

#include "graph/uses.h"

enum { NO_ANSWER, ANSWER_NO, ANSWER_YES };

static uint64_t key_of(const Graph *graph, NodeId node, OpId op)
{
    return (uint64_t)graph->links[node].serial << 32 | op;
}

void downstream_note_change(Graph *graph, NodeId value)
{
    vec_push(graph->heap, &graph->downstream->changed, value);
}

void downstream_note_captures(Graph *graph, NodeId node)
{
    graph_push_outer_reads(graph, node, &graph->downstream->changed);
}

/* Says whether the node had any. */
static bool drop_answers(Graph *graph, NodeId node)
{
    Downstream *downstream = graph->downstream;
    bool had_any = false;
    vec_each (op, &downstream->ops) {
        if (intmap_get(&downstream->answers, key_of(graph, node, *op)) != NO_ANSWER) {
            *intmap_at(graph->heap, &downstream->answers, key_of(graph, node, *op)) = NO_ANSWER;
            had_any = true;
        }
    }
    return had_any;
}

static void drop_stale_answers(Graph *graph)
{
    while (graph->downstream->changed.count) {
        NodeId node = graph_producer(graph, vec_pop(&graph->downstream->changed));
        if (!graph_has(graph, node, NODE_ATTACHED) || !drop_answers(graph, node))
            continue;
        for (uint32_t i = 0; i < graph_arity(graph, node); i++)
            downstream_note_change(graph, graph_operand(graph, node, i));
        downstream_note_captures(graph, node);
    }
}

/* The answer for a node whose readers have theirs. Else NO_ANSWER, and those that do not are pushed. */
static uint32_t answer_from_readers(Graph *graph, NodeId node, OpId op)
{
    size_t waiting = graph->walk.count;
    uint32_t answer = ANSWER_NO;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        graph_each_use (use, graph, graph_output(graph, node, i)) {
            NodeId reader = graph_reader(graph, use);
            if (graph_op(graph, reader) < OP_FIRST || !graph_has(graph, reader, NODE_ATTACHED))
                continue;
            uint32_t theirs = ANSWER_YES;
            if (graph_op(graph, reader) != op)
                theirs = intmap_get(&graph->downstream->answers, key_of(graph, reader, op));
            if (theirs == NO_ANSWER)
                vec_push(graph->heap, &graph->walk, reader);
            answer = MAX(answer, theirs);
        }
    }
    return graph->walk.count == waiting ? answer : NO_ANSWER;
}

static void note_question(Graph *graph, OpId op)
{
    if (!graph->downstream)
        graph->downstream = heap_new(graph->heap, Downstream, 1);
    vec_each (known, &graph->downstream->ops)
        if (*known == op)
            return;
    vec_push(graph->heap, &graph->downstream->ops, op);
}

bool downstream_has(Graph *graph, NodeId node, OpId op)
{
    assert(graph->links && graph_has(graph, node, NODE_ATTACHED));
    note_question(graph, op);
    drop_stale_answers(graph);
    IntMap *answers = &graph->downstream->answers;
    size_t base = graph->walk.count;
    vec_push(graph->heap, &graph->walk, node);
    while (graph->walk.count > base) {
        NodeId next = vec_last(&graph->walk);
        if (intmap_get(answers, key_of(graph, next, op)) != NO_ANSWER) {
            graph->walk.count--;
        } else {
            uint32_t answer = answer_from_readers(graph, next, op);
            *intmap_at(graph->heap, answers, key_of(graph, next, op)) = answer;
        }
    }
    return intmap_get(answers, key_of(graph, node, op)) == ANSWER_YES;
}

void downstream_forget(Graph *graph)
{
    if (!graph->downstream)
        return;
    intmap_free(graph->heap, &graph->downstream->answers);
    vec_free(graph->heap, &graph->downstream->ops);
    vec_free(graph->heap, &graph->downstream->changed);
    heap_free(graph->heap, graph->downstream);
    graph->downstream = NULL;
}
