#include "graph/sanity.h"

#include "graph/blocks.h"
#include "graph/internal.h"
#include "graph/uses.h"

typedef struct Checker {
    Graph *graph;
    uint32_t *reads; /* of each value, plus one once it is defined */
    size_t operators;
    const char *fault;
} Checker;

static bool require(Checker *checker, bool holds, const char *fault)
{
    if (!holds && !checker->fault)
        checker->fault = fault;
    return holds;
}

static bool check_region(Graph *graph, RegionId id, void *context);

static void check_node(Checker *checker, RegionId region, NodeId node)
{
    Graph *graph = checker->graph;
    RegionId source = graph_op(graph, node) == OP_CAPTURE ? graph_region(graph, region)->parent : region;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = graph_operands(graph, node)[i];
        if (!operand || !require(checker, checker->reads[operand], "a value is read before it is defined"))
            continue;
        require(checker, graph->regions.count == 1 || graph->is_ir || graph->infos[operand].region == source,
                "a value of another graph is read directly");
        checker->reads[operand]++;
    }
    graph_each_nested(graph, node, check_region, checker);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        require(checker, graph_has(graph, value, NODE_ATTACHED) && graph->infos[value].region == region,
                "a node does not know its graph");
        require(checker, !checker->reads[value]++, "a node stands in two places");
    }
    checker->operators += graph_op(graph, node) >= OP_FIRST;
}

static bool check_region(Graph *graph, RegionId id, void *context)
{
    Checker *checker = context;
    const Region *region = graph_region(graph, id);
    if (!require(checker, region->kind != REGION_FREED && region->result, "a graph has no outputs"))
        return false;
    vec_each (input, &region->inputs)
        check_node(checker, id, *input);
    vec_each (capture, &region->captures)
        check_node(checker, id, *capture);
    NodeId previous = NO_NODE;
    for (NodeId node = region->first; node && !checker->fault; previous = node, node = graph->infos[node].next) {
        require(checker, region_lists(graph_op(graph, node)) && graph->infos[node].previous == previous,
                "the list of nodes is broken");
        require(checker, !graph->links || graph_position(graph, previous) < graph_position(graph, node),
                "positions do not grow along the list");
        check_node(checker, id, node);
    }
    require(checker, region->last == previous, "the list of nodes is broken");
    check_node(checker, id, region->result);
    return !checker->fault;
}

static void check_counts(Checker *checker, NodeId value)
{
    const Graph *graph = checker->graph;
    if (!require(checker, checker->reads[value], "a node is in no graph"))
        return;
    uint32_t reads = checker->reads[value] - 1, listed = 0;
    require(checker, graph->nodes[value].refs == reads + graph_has(graph, value, NODE_PINNED),
            "a reference count is wrong");
    require(checker, graph->nodes[value].refs || graph_output_count(graph, graph_producer(graph, value)) > 1,
            "a dead node was not freed");
    if (!graph->links)
        return;
    graph_each_use (use, graph, value)
        if (++listed > reads || graph_operand(graph, graph_user(graph, use), graph_use_index(graph, use)) != value)
            break;
    require(checker, listed == reads && graph_use_count(graph, value) == reads, "a use list is wrong");
}

const char *sanity_check(Graph *graph)
{
    Checker checker = {graph, heap_new(graph->heap, uint32_t, graph->node_count), 0, NULL};
    for (RegionId id = 0; id < graph->regions.count && !checker.fault; id++)
        if (graph_region(graph, id)->kind == REGION_MAIN || graph_region(graph, id)->kind == REGION_FUNCTION)
            check_region(graph, id, &checker);
    for (NodeId value = 1; value < graph->node_count && !checker.fault; value++)
        if (graph_op(graph, value) != OP_ABSENT)
            check_counts(&checker, value);
    require(&checker, checker.operators == graph->operator_count, "the count of operators is wrong");
    heap_free(graph->heap, checker.reads);
    if (!graph->is_ir || !graph->links || checker.fault)
        return checker.fault;
    BlockFault fault = blocks_check(graph);
    return fault.message && fault.operand != ANY_COUNT ? "a value does not dominate its reader" : fault.message;
}
