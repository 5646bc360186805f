/* The checks on impure nodes: none is duplicated, and none passes an effect. */
#include "graph/equal.h"
#include "match/rewrite/plan.h"

static bool is_replaced(const Graph *graph, const Plan *plan, NodeId node)
{
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        if (graph_producer(graph, plan->replacements[i].root) == node)
            return true;
    return false;
}

static bool is_read_by_results(const Graph *graph, const Plan *plan, NodeId node)
{
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        if (graph_producer(graph, plan->replacements[i].result) == node)
            return true;
    for (const Placement *placed = plan->placements; placed < plan->placements + plan->placement_count; placed++)
        for (uint32_t i = 0; i < graph_arity(graph, placed->node); i++)
            if (graph_producer(graph, graph_operand(graph, placed->node, i)) == node)
                return true;
    return false;
}

/* Whether the results read the node, or something between it and a root. */
static bool is_kept(const Graph *graph, const Plan *plan, NodeId node)
{
    for (; !is_replaced(graph, plan, node); node = graph_user(graph, graph->links[node].first_use)) {
        if (is_read_by_results(graph, plan, node))
            return true;
        if (graph_use_count(graph, node) != 1)
            return false;
    }
    return false;
}

/* Whether all that reads the node dies with a root. */
static bool dies(const Graph *graph, const Plan *plan, NodeId node)
{
    for (; !is_replaced(graph, plan, node); node = graph_user(graph, graph->links[node].first_use))
        if (graph_use_count(graph, node) != 1 || graph_has(graph, node, NODE_PINNED | NODE_SEVERAL))
            return false;
    uint32_t still_read = 0;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        still_read += graph_use_count(graph, graph_output(graph, node, i)) > 0;
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        still_read -= graph_producer(graph, plan->replacements[i].root) == node &&
                      graph_use_count(graph, plan->replacements[i].root);
    return still_read == 0;
}

/* Whether `moved` may change places with each node strictly between two others. */
static bool can_pass(Graph *graph, NodeId moved, NodeId first, NodeId last)
{
    bool is_effect = graph_is_effect(graph, moved);
    if (graph_position(graph, first) >= graph_position(graph, last))
        return true;
    for (NodeId node = graph->infos[first].next; node && node != last; node = graph->infos[node].next)
        if (is_effect ? !graph_is_pure(graph, node) : graph_is_effect(graph, node))
            return false;
    return true;
}

static bool are_twins(Matcher *matcher, NodeId a, NodeId b)
{
    Graph *graph = matcher->graph;
    bool same = equal_heads(graph, &matcher->scratch, a, b);
    for (uint32_t i = 0; same && i < graph_arity(graph, a); i++)
        same = equal_values(graph, &matcher->scratch, graph_operand(graph, a, i), graph_operand(graph, b, i),
                            &matcher->call.work);
    return same;
}

/* A new impure node may stand for any impure one that the pattern matched and that the results no longer read. */
static const char *check_new(Matcher *matcher, const Plan *plan, NodeId fresh, NodeId root)
{
    Graph *graph = matcher->graph;
    uint32_t originals = 0, copies = 0;
    size_t start = vm_attempt(matcher)->start.impure;
    for (size_t i = start; i < matcher->impure.count; i++) {
        NodeId matched = matcher->impure.items[i];
        bool is_repeat = false;
        for (size_t j = start; j < i; j++)
            is_repeat |= matcher->impure.items[j] == matched;
        if (is_repeat || !graph_has(graph, matched, NODE_ATTACHED))
            continue;
        bool kept = is_kept(graph, plan, matched);
        if (kept ? are_twins(matcher, matched, fresh) : !dies(graph, plan, matched))
            return "an impure node would be duplicated";
        if (!kept && !(can_pass(graph, fresh, matched, root) && can_pass(graph, fresh, root, matched)))
            return "an impure node would move past an effect";
        originals += !kept && graph_op(graph, matched) == graph_op(graph, fresh);
    }
    for (uint32_t i = 0; originals && i < plan->placement_count; i++)
        copies += !graph_has(graph, plan->placements[i].node, NODE_ATTACHED) &&
                  are_twins(matcher, fresh, plan->placements[i].node);
    return copies > originals ? "an impure node would be duplicated" : NULL;
}

bool plan_keeps_effects(Matcher *matcher, const Plan *plan)
{
    Graph *graph = matcher->graph;
    for (const Placement *placed = plan->placements; placed < plan->placements + plan->placement_count; placed++) {
        if (graph_is_pure(graph, placed->node))
            continue;
        NodeId root = graph_producer(graph, plan->replacements[placed->replacement].root);
        const char *fault =
            !graph_has(graph, placed->node, NODE_ATTACHED)      ? check_new(matcher, plan, placed->node, root)
            : can_pass(graph, placed->node, root, placed->node) ? NULL
                                                                : "an impure node would move past an effect";
        if (fault) {
            vm_refuse(matcher, "%s", fault);
            return false;
        }
    }
    return true;
}
