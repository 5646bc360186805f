/* Where a rewrite's nodes go. New ones follow their root. An old node that a result needs, but that stands later
 * than the root, moves up with all that it needs in turn; if that leads to a root, there would be a cycle. */
#include "graph/postorder.h"
#include "rewrite/plan.h"

typedef struct Placer {
    Matcher *matcher;
    const Plan *plan;
    IntMap roots; /* if there are many: a value that is replaced is 1, a node with such an output at least 2 */
    RegionId region;
    uint64_t position; /* of the root whose result is being placed */
} Placer;

static bool is_root(const Placer *placer, NodeId value, bool by_node)
{
    const Graph *graph = placer->matcher->graph;
    if (placer->plan->replacement_count > 1)
        return intmap_get(&placer->roots, value) & (by_node ? 2 : 1);
    NodeId root = placer->plan->replacements[0].root;
    return value == (by_node ? graph_producer(graph, root) : root);
}

static bool push_captured(Graph *graph, RegionId region, void *context)
{
    (void)context;
    vec_each (capture, &graph_region(graph, region)->captures)
        vec_push(graph->heap, &graph->walk, graph_operand(graph, *capture, 0));
    return true;
}

static void visit(Placer *placer, NodeId value)
{
    Matcher *matcher = placer->matcher;
    Graph *graph = matcher->graph;
    NodeId node = graph_producer(graph, value);
    bool is_old = graph_has(graph, node, NODE_ATTACHED);
    if (is_old && graph->infos[node].region != placer->region) {
        vm_refuse(matcher, "the result reads a value of another graph");
        return;
    }
    bool stays = is_old && graph_position(graph, node) <= placer->position;
    if (is_old && (is_root(placer, value, false) || (!stays && is_root(placer, node, true))))
        vm_refuse(matcher, "the result depends on the value that it replaces, which would make a cycle");
    if (stays || graph_has(graph, node, NODE_MARKED))
        return;
    postorder_open(graph, node);
    graph_each_nested(graph, node, push_captured, NULL);
    postorder_push_operands(graph, node);
}

bool plan_placements(Matcher *matcher, Plan *plan)
{
    Graph *graph = matcher->graph;
    Placer placer = {matcher, plan, .region = graph->infos[plan->replacements[0].root].region};
    for (uint32_t i = 0; plan->replacement_count > 1 && i < plan->replacement_count; i++) {
        *intmap_at(matcher->heap, &placer.roots, plan->replacements[i].root) |= 1;
        *intmap_at(matcher->heap, &placer.roots, graph_producer(graph, plan->replacements[i].root)) |= 2;
    }
    size_t base = graph->walk.count;
    bool is_done = false;
    matcher->placements.count = 0;
    for (uint32_t i = 0; i < plan->replacement_count && !matcher->call.fault; i++) {
        NodeId root = plan->replacements[i].root;
        if (graph_op(graph, root) == OP_INPUT || graph_op(graph, root) == OP_CAPTURE)
            vm_refuse(matcher, "an input of a graph cannot be replaced");
        placer.position = graph_position(graph, root);
        if (plan->replacements[i].result)
            vec_push(matcher->heap, &graph->walk, plan->replacements[i].result);
        for (NodeId value; (value = postorder_next(graph, base, &is_done));) {
            if (is_done)
                vec_push(matcher->heap, &matcher->placements, (Placement){value, i});
            else if (!matcher->call.fault)
                visit(&placer, value);
        }
    }
    vec_each (placement, &matcher->placements)
        graph->nodes[placement->node].flags &= (uint8_t)~NODE_MARKED;
    intmap_free(matcher->heap, &placer.roots);
    plan->placement_count = (uint32_t)matcher->placements.count;
    plan->placements =
        arena_copy(&matcher->scratch, matcher->placements.items, plan->placement_count, sizeof(Placement));
    return !matcher->call.fault;
}
