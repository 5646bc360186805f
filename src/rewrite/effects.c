/* The checks on impure nodes: none is duplicated or merged, and none passes an effect. */
#include "graph/equal.h"
#include "rewrite/plan.h"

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

/* Makes the attempt's list of impure nodes one of distinct nodes of the graph, and returns where it starts. */
static size_t tidy_matched(Matcher *matcher)
{
    Graph *graph = matcher->graph;
    IdVec *matched = &matcher->impure;
    size_t start = vm_attempt(matcher)->start.impure, count = start;
    for (size_t i = start; i < matched->count; i++) {
        NodeId node = matched->items[i];
        if (graph_has(graph, node, NODE_ATTACHED) && !graph_has(graph, node, NODE_MARKED)) {
            graph->nodes[node].flags |= NODE_MARKED;
            matched->items[count++] = node;
        }
    }
    matched->count = count;
    for (size_t i = start; i < count; i++)
        graph->nodes[matched->items[i]].flags &= (uint8_t)~NODE_MARKED;
    return start;
}

static uint32_t count_new_twins(Matcher *matcher, const Plan *plan, NodeId node)
{
    uint32_t count = 0;
    for (const Placement *placed = plan->placements; placed < plan->placements + plan->placement_count; placed++)
        count += !graph_has(matcher->graph, placed->node, NODE_ATTACHED) && are_twins(matcher, node, placed->node);
    return count;
}

static bool is_lost(const Graph *graph, const Plan *plan, NodeId node)
{
    return graph_is_used(graph, node) && !is_kept(graph, plan, node) && dies(graph, plan, node);
}

/* Whether a matched node goes, and the results read fewer nodes like it than the pattern had, but some. */
static bool is_merged(Matcher *matcher, const Plan *plan, NodeId node, size_t start)
{
    Graph *graph = matcher->graph;
    if (!is_lost(graph, plan, node))
        return false;
    uint32_t lost = 0, kept = 0, built = count_new_twins(matcher, plan, node);
    for (size_t i = start; i < matcher->impure.count; i++) {
        NodeId other = matcher->impure.items[i];
        if (are_twins(matcher, node, other)) {
            lost += is_lost(graph, plan, other);
            kept += is_kept(graph, plan, other);
        }
    }
    return lost > built && built + kept > 0;
}

/* Whether the node is another root than `own`, and has an impure node of its own to take its place. */
static bool has_successor(Graph *graph, const Plan *plan, NodeId node, NodeId own)
{
    for (const Placement *placed = plan->placements; placed < plan->placements + plan->placement_count; placed++)
        if (node != own && graph_producer(graph, plan->replacements[placed->replacement].root) == node &&
            !graph_has(graph, placed->node, NODE_ATTACHED) && !graph_is_pure(graph, placed->node) &&
            graph_is_effect(graph, placed->node) == graph_is_effect(graph, node))
            return true;
    return false;
}

/* A new impure node may stand for any impure one that the pattern matched and that the results no longer read. */
static const char *check_new(Matcher *matcher, const Plan *plan, NodeId fresh, NodeId root, size_t start)
{
    Graph *graph = matcher->graph;
    uint32_t originals = 0;
    for (size_t i = start; i < matcher->impure.count; i++) {
        NodeId matched = matcher->impure.items[i];
        bool kept = is_kept(graph, plan, matched);
        if (kept ? are_twins(matcher, matched, fresh) : !dies(graph, plan, matched))
            return "an impure node would be duplicated";
        if (!kept && !(can_pass(graph, fresh, matched, root) && can_pass(graph, fresh, root, matched)) &&
            !has_successor(graph, plan, matched, root))
            return "an impure node would move past an effect";
        originals += !kept && graph_op(graph, matched) == graph_op(graph, fresh);
    }
    return originals && count_new_twins(matcher, plan, fresh) > originals ? "an impure node would be duplicated" : NULL;
}

/* `normal()` changes no node of the graph, so an impure one that it has matched stays beside any that it builds. */
static const char *check_term(Matcher *matcher, size_t start)
{
    Graph *graph = matcher->graph;
    for (size_t i = vm_attempt(matcher)->start.held; start < matcher->impure.count && i < matcher->held.count; i++) {
        NodeId node = matcher->held.items[i];
        if (graph_op(graph, node) >= OP_FIRST && !graph_has(graph, node, NODE_ATTACHED) && !graph_is_pure(graph, node))
            return "an impure node would be duplicated";
    }
    return NULL;
}

static bool is_no_copy_of(Graph *graph, RegionId nested, void *source)
{
    return graph_region(graph, nested)->original != *(RegionId *)source;
}

/* Whether a nested graph is still there after the rewrite: with its node, or as a copy in a new one. */
static bool outlives(Graph *graph, const Plan *plan, RegionId source)
{
    for (const Placement *placed = plan->placements; placed < plan->placements + plan->placement_count; placed++)
        if (!graph_has(graph, placed->node, NODE_ATTACHED) &&
            !graph_each_nested(graph, placed->node, is_no_copy_of, &source))
            return true;
    NodeId owner = graph_region(graph, source)->owner;
    return graph_has(graph, owner, NODE_ATTACHED) && (is_kept(graph, plan, owner) || !dies(graph, plan, owner));
}

/* The impure nodes of a nested graph may come out of it by one `inline`, and only if the graph then goes. */
static bool inlines_once(Matcher *matcher, const Plan *plan)
{
    IntMap placed = {0}, inlined = {0}; /* from a source to the first place of its `inline`, counted from 1 */
    for (uint32_t i = 0; i < plan->placement_count; i++)
        *intmap_at(matcher->heap, &placed, plan->placements[i].node) = 1;
    bool is_once = true;
    vec_each (copy, &matcher->copies) {
        if (!intmap_get(&placed, matcher->held.items[copy->place]))
            continue;
        uint32_t *first = intmap_at(matcher->heap, &inlined, copy->source);
        is_once &= *first ? *first == copy->first_place + 1 : !outlives(matcher->graph, plan, copy->source);
        *first = copy->first_place + 1;
    }
    intmap_free(matcher->heap, &placed);
    intmap_free(matcher->heap, &inlined);
    return is_once;
}

static const char *check_plan(Matcher *matcher, const Plan *plan, size_t start)
{
    Graph *graph = matcher->graph;
    if (matcher->copies.count && !inlines_once(matcher, plan))
        return "an impure node would be duplicated";
    for (const Placement *placed = plan->placements; placed < plan->placements + plan->placement_count; placed++) {
        if (graph_is_pure(graph, placed->node))
            continue;
        NodeId root = graph_producer(graph, plan->replacements[placed->replacement].root);
        const char *fault =
            !graph_has(graph, placed->node, NODE_ATTACHED)      ? check_new(matcher, plan, placed->node, root, start)
            : can_pass(graph, placed->node, root, placed->node) ? NULL
                                                                : "an impure node would move past an effect";
        if (fault)
            return fault;
    }
    for (size_t i = start; start + 1 < matcher->impure.count && i < matcher->impure.count; i++)
        if (is_merged(matcher, plan, matcher->impure.items[i], start))
            return "impure nodes would be merged";
    return NULL;
}

bool plan_keeps_effects(Matcher *matcher, const Plan *plan)
{
    size_t start = tidy_matched(matcher);
    const char *fault = vm_attempt(matcher)->in_normal ? check_term(matcher, start) : check_plan(matcher, plan, start);
    if (fault)
        vm_refuse(matcher, "%s", fault);
    return !fault;
}
