/* The checks on impure nodes: none is duplicated or merged, and none passes an effect. */
#include "graph/equal.h"
#include "rewrite/checks.h"

static const char DUPLICATED[] = "an impure node would be duplicated";
static const char MOVED[] = "an impure node would move past an effect";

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

static bool are_twins(Rewriter *rewriter, NodeId a, NodeId b)
{
    Graph *graph = rewriter->graph;
    bool same = equal_heads(graph, rewriter->scratch, a, b);
    for (uint32_t i = 0; same && i < graph_arity(graph, a); i++)
        same = equal_values(graph, rewriter->scratch, graph_operand(graph, a, i), graph_operand(graph, b, i),
                            rewriter->work);
    return same;
}

static uint32_t count_new_twins(Rewriter *rewriter, const Plan *plan, NodeId node)
{
    uint32_t count = 0;
    for (const Placement *placed = plan->placements; placed < plan->placements + plan->placement_count; placed++)
        count += !graph_has(rewriter->graph, placed->node, NODE_ATTACHED) && are_twins(rewriter, node, placed->node);
    return count;
}

static bool is_lost(const Graph *graph, const Plan *plan, NodeId node)
{
    return graph_is_used(graph, node) && !is_kept(graph, plan, node) && dies(graph, plan, node);
}

/* Whether a matched node goes, and the results read fewer nodes like it than the pattern had, but some. */
static bool is_merged(Rewriter *rewriter, const Proposal *proposal, const Plan *plan, NodeId node)
{
    Graph *graph = rewriter->graph;
    if (!is_lost(graph, plan, node))
        return false;
    uint32_t lost = 0, kept = 0, built = count_new_twins(rewriter, plan, node);
    for (size_t i = 0; i < proposal->matched_count; i++) {
        NodeId other = proposal->matched[i];
        if (are_twins(rewriter, node, other)) {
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
static const char *check_new(Rewriter *rewriter, const Proposal *proposal, const Plan *plan, NodeId fresh, NodeId root)
{
    Graph *graph = rewriter->graph;
    uint32_t originals = 0;
    for (size_t i = 0; i < proposal->matched_count; i++) {
        NodeId matched = proposal->matched[i];
        bool kept = is_kept(graph, plan, matched);
        if (kept ? are_twins(rewriter, matched, fresh) : !dies(graph, plan, matched))
            return DUPLICATED;
        if (!kept && !(can_pass(graph, fresh, matched, root) && can_pass(graph, fresh, root, matched)) &&
            !has_successor(graph, plan, matched, root))
            return MOVED;
        originals += !kept && graph_op(graph, matched) == graph_op(graph, fresh);
    }
    return originals && count_new_twins(rewriter, plan, fresh) > originals ? DUPLICATED : NULL;
}

/* A term changes no node of the graph, so an impure one that was matched stays beside any that is built. */
static const char *check_term(Graph *graph, const Proposal *proposal)
{
    for (size_t i = 0; proposal->matched_count && i < proposal->draft_count; i++) {
        NodeId node = proposal->drafts[i];
        if (graph_op(graph, node) >= OP_FIRST && !graph_has(graph, node, NODE_ATTACHED) && !graph_is_pure(graph, node))
            return DUPLICATED;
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

/* The impure nodes of a nested graph may come out of it in one batch, and only if the graph then goes. */
static bool inlines_once(Graph *graph, const ImpureCopies *copies, const Plan *plan)
{
    IntMap placed = {0}, inlined = {0}; /* from a source to its batch, counted from 1 */
    for (uint32_t i = 0; i < plan->placement_count; i++)
        *intmap_at(graph->heap, &placed, plan->placements[i].node) = 1;
    bool is_once = true;
    vec_each (copy, copies) {
        if (!intmap_get(&placed, copy->node))
            continue;
        uint32_t *first = intmap_at(graph->heap, &inlined, copy->source);
        is_once &= *first ? *first == copy->batch + 1 : !outlives(graph, plan, copy->source);
        *first = copy->batch + 1;
    }
    intmap_free(graph->heap, &placed);
    intmap_free(graph->heap, &inlined);
    return is_once;
}

const char *plan_check_effects(Rewriter *rewriter, const Proposal *proposal, const Plan *plan)
{
    Graph *graph = rewriter->graph;
    if (proposal->purpose != FOR_GRAPH)
        return check_term(graph, proposal);
    if (proposal->copies->count && !inlines_once(graph, proposal->copies, plan))
        return DUPLICATED;
    for (const Placement *placed = plan->placements; placed < plan->placements + plan->placement_count; placed++) {
        if (graph_is_pure(graph, placed->node))
            continue;
        NodeId root = graph_producer(graph, plan->replacements[placed->replacement].root);
        const char *refusal = NULL;
        if (!graph_has(graph, placed->node, NODE_ATTACHED))
            refusal = check_new(rewriter, proposal, plan, placed->node, root);
        else if (!can_pass(graph, placed->node, root, placed->node))
            refusal = MOVED;
        if (refusal)
            return refusal;
    }
    for (size_t i = 0; proposal->matched_count > 1 && i < proposal->matched_count; i++)
        if (is_merged(rewriter, proposal, plan, proposal->matched[i]))
            return "impure nodes would be merged";
    return NULL;
}
