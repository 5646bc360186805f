/* What nested graphs read from outside: through captures or, in compiler IR, directly. */
#include "graph/graph.h"

typedef struct OuterReads {
    RegionId outermost;
    IdVec *values;
} OuterReads;

static bool lies_in(const Graph *graph, NodeId value, RegionId outermost)
{
    if (!graph_has(graph, value, NODE_ATTACHED))
        return false;
    RegionId region = graph->infos[value].region;
    while (region != outermost && graph_region(graph, region)->kind == REGION_NESTED)
        region = graph_region(graph, region)->parent;
    return region == outermost;
}

static void push_outer_operands(Graph *graph, NodeId node, const OuterReads *reads)
{
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        if (graph_operand(graph, node, i) && !lies_in(graph, graph_operand(graph, node, i), reads->outermost))
            vec_push(graph->heap, reads->values, graph_operand(graph, node, i));
}

static bool push_direct_reads(Graph *graph, RegionId region, void *reads)
{
    graph_each_node (node, graph, region) {
        push_outer_operands(graph, node, reads);
        graph_each_nested(graph, node, push_direct_reads, reads);
    }
    push_outer_operands(graph, graph_region(graph, region)->result, reads);
    return true;
}

void graph_push_region_reads(Graph *graph, RegionId region, IdVec *values)
{
    if (graph->is_ir)
        push_direct_reads(graph, region, &(OuterReads){region, values});
    vec_each (capture, &graph_region(graph, region)->captures)
        vec_push(graph->heap, values, graph_operand(graph, *capture, 0));
}

static bool push_reads_of(Graph *graph, RegionId region, void *values)
{
    graph_push_region_reads(graph, region, values);
    return true;
}

void graph_push_outer_reads(Graph *graph, NodeId node, IdVec *values)
{
    graph_each_nested(graph, node, push_reads_of, values);
}
