/* Where a rewrite's nodes go. New ones follow their root. An old node that a result needs, but that stands later
 * than the root, moves up with all that it needs in turn; if that leads to a root, there would be a cycle. */
#include "graph/blocks.h"
#include "graph/postorder.h"
#include "rewrite/checks.h"

enum { ROOT_VALUE = 1 /* it is replaced */, ROOT_NODE = 2 /* one of its outputs is */ };

typedef struct Placer {
    Graph *graph;
    const Plan *plan;
    IntMap roots; /* if there are many: from a value or a node to its ROOT_ flags */
    RegionId region;
    NodeId root; /* whose result is being placed */
} Placer;

static bool is_root(const Placer *placer, NodeId value, uint32_t flag)
{
    if (placer->plan->replacement_count > 1)
        return intmap_get(&placer->roots, value) & flag;
    NodeId root = placer->plan->replacements[0].root;
    return value == (flag == ROOT_NODE ? graph_producer(placer->graph, root) : root);
}

/* In compiler IR, a node moves only within the root's block. */
static bool is_out_of_reach(const Placer *placer, NodeId node)
{
    const Graph *graph = placer->graph;
    if (graph->is_ir && blocks_can_read(graph, node, placer->root))
        return false;
    return (graph->regions.count > 1 && graph->infos[node].region != placer->region) ||
           (graph->is_ir && graph->links[node].block != graph->links[graph_producer(graph, placer->root)].block);
}

/* In an e-graph, a value may equal a term that reads it. */
static const char *refuse_cycle(const Placer *placer)
{
    if (graph_region(placer->graph, placer->region)->holds_mirrors)
        return NULL;
    return "the result depends on the value that it replaces, which would make a cycle";
}

static const char *visit(Placer *placer, NodeId value)
{
    Graph *graph = placer->graph;
    NodeId node = graph_producer(graph, value);
    bool is_old = graph_has(graph, node, NODE_ATTACHED);
    if (is_old && is_out_of_reach(placer, node))
        return graph->is_ir ? "the result reads a value that does not dominate it"
                            : "the result reads a value of another graph";
    bool stays = is_old && (graph_position(graph, node) <= graph_position(graph, placer->root) ||
                            (graph->is_ir && graph->infos[node].region != placer->region));
    if (is_old && (is_root(placer, value, ROOT_VALUE) || (!stays && is_root(placer, node, ROOT_NODE))))
        return refuse_cycle(placer);
    if (stays || graph_has(graph, node, NODE_MARKED))
        return NULL;
    postorder_open(graph, node);
    if (graph_has(graph, node, NODE_REGIONS))
        graph_push_outer_reads(graph, node, &graph->walk);
    postorder_push_operands(graph, node);
    return NULL;
}

const char *plan_place(Rewriter *rewriter, Plan *plan)
{
    Graph *graph = rewriter->graph;
    Placer placer = {graph, plan, .region = graph->infos[plan->replacements[0].root].region};
    for (uint32_t i = 0; plan->replacement_count > 1 && i < plan->replacement_count; i++) {
        *intmap_at(graph->heap, &placer.roots, plan->replacements[i].root) |= ROOT_VALUE;
        *intmap_at(graph->heap, &placer.roots, graph_producer(graph, plan->replacements[i].root)) |= ROOT_NODE;
    }
    size_t base = graph->walk.count;
    bool is_done = false;
    const char *refusal = NULL;
    rewriter->placements.count = 0;
    for (uint32_t i = 0; i < plan->replacement_count && !refusal; i++) {
        NodeId root = plan->replacements[i].root;
        if (graph_op(graph, root) == OP_INPUT || graph_op(graph, root) == OP_CAPTURE)
            refusal = "an input of a graph cannot be replaced";
        placer.root = root;
        if (plan->replacements[i].result)
            vec_push(graph->heap, &graph->walk, plan->replacements[i].result);
        for (NodeId value; (value = postorder_next(graph, base, &is_done));) {
            if (is_done)
                vec_push(graph->heap, &rewriter->placements, (Placement){value, i});
            else if (!refusal)
                refusal = visit(&placer, value);
        }
    }
    vec_each (placement, &rewriter->placements)
        graph->nodes[placement->node].flags &= (uint8_t)~NODE_MARKED;
    if (placer.roots.count)
        intmap_free(graph->heap, &placer.roots);
    plan->placement_count = (uint32_t)rewriter->placements.count;
    plan->placements =
        arena_copy(rewriter->scratch, rewriter->placements.items, plan->placement_count, sizeof(Placement));
    return refusal;
}
