#include "passes/autodiff/gradient.h"

static const char *const names[] = {
    [MARKER_REQUEST] = "GradientOf", [MARKER_SEED] = "GradSeed", [MARKER_STEP] = "Grad",
    [MARKER_SUM] = "GradSum",        [MARKER_ZERO] = "GradZero", [MARKER_DELAY] = "Delayed",
};

OpId marker_op(const Graph *graph, Marker marker)
{
    return op_find(&graph->ops, str_of(names[marker]));
}

NodeId marker_place(Graph *graph, const Rule *rule, NodeId draft, NodeId like, NodeId before)
{
    for (uint32_t i = 0; i < graph_output_count(graph, draft); i++)
        graph_set_type(graph, graph_output(graph, draft, i), graph_type(graph, graph_output(graph, like, i)));
    graph_attach(graph, MAIN_REGION, draft, before);
    graph->infos[draft].rule = rule->def.index + 1;
    graph->infos[draft].origin = graph->infos[graph_producer(graph, like)].origin;
    return draft;
}

NodeId marker_add(Graph *graph, const Rule *rule, Marker marker, const NodeId operands[2], NodeId like, NodeId before)
{
    OpId op = graph_intern_op(graph, str_of(names[marker]));
    if (!op)
        heap_exhausted(graph->heap);
    return marker_place(graph, rule, graph_draft(graph, op, operands, operands[1] ? 2 : 1), like, before);
}
