/* The contract for floating point: whether a rule that is not exact may fire here. It compares the nodes that the
 * rewrite takes away with those that it builds, and asks how sensitive the readers are. docs/floats.md has the terms.
 */
#include "analysis/magnitudes.h"
#include "rewrite/checks.h"
#include "rewrite/folding.h"

/* How far down the nodes on either side are followed. */
enum { MAX_DEPTH = 16 };
/* A difference from a constant is exact where it is small. Multiplied out, it has the rounding error of the constant.
 */
enum { MAX_DISTRIBUTED = 4 };

/* The constant terms in a value. */
typedef struct Terms {
    double size;       /* of the largest, times the factors that it has met since */
    double exact_size; /* of the largest that was added by itself, and has met none */
} Terms;

/* What the nodes on one side of a rewrite do. */
typedef struct Side {
    Rewriter *rewriter;
    DType dtype;
    IntMap *kept;   /* the nodes of the graph that the results read */
    IntMap visited; /* from a node to its place in `terms`, counted from 1 */
    Vec(Terms) terms;
    bool reads_floats, may_cancel, has_intermediate, absorbs, distributes, has_extreme_factor, overflows;
    bool has_sum, has_negative;
    OpId step;              /* an operator among them that jumps, or that leaves only rounding errors */
    double largest_term;    /* anywhere */
    double addends[2];      /* the two largest constants that they add */
    size_t flushed_factors; /* slices of constant factors that are zero or subnormal */
} Side;

static bool is_factor(FloatUse use)
{
    return use == USE_FACTOR || use == USE_DIVISOR || use == USE_WEIGHT;
}

static void note_constant(Side *side, NodeId constant, FloatUse use, const FloatFacts *facts)
{
    Graph *graph = side->rewriter->graph;
    const Tensor *tensor = graph_constant(graph, constant);
    if (!graph_has(graph, constant, NODE_ATTACHED) && !tensor_is_finite(tensor))
        side->overflows = true;
    if (!is_factor(use))
        return;
    side->has_extreme_factor |=
        magnitude_is_extreme(tensor->dtype, use == USE_DIVISOR ? 1 / facts->smallest : facts->largest);
    /* A row of a wider weight that sinks so far could only show beside inputs that are near overflow. */
    if (use != USE_WEIGHT || tensor->dtype == DTYPE_F16)
        side->flushed_factors += magnitude_count_flushed(tensor);
}

static void note_use(Side *side, NodeId node, FloatUse use, bool is_result)
{
    side->reads_floats = true;
    side->has_sum |= use == USE_ADDEND || use == USE_WEIGHT || use == USE_POOLED;
    if (use == USE_STEPS || use == USE_BITS)
        side->step = graph_op(side->rewriter->graph, node);
    if (!is_result && (use == USE_FACTOR || use == USE_DIVISOR || use == USE_ADDEND))
        side->has_intermediate = true;
}

/* `before` is what the operands hold. */
static Terms note_terms(Side *side, NodeId node, Terms before, const FloatFacts *facts)
{
    Graph *graph = side->rewriter->graph;
    double factor = magnitude_of_factor(graph, node, facts);
    double addend = magnitude_of_addend(graph, node, facts);
    FloatUse use = float_use(&facts[node], 0);
    if (use != USE_MOVED && use != USE_ADDEND && before.exact_size > MAX_DISTRIBUTED)
        side->distributes = true;
    if (addend > 0 && addend * magnitude_max_ratio(side->dtype) < before.size * factor)
        side->absorbs = true;
    side->addends[1] = fmax(side->addends[1], fmin(side->addends[0], addend));
    side->addends[0] = fmax(side->addends[0], addend);
    Terms after = {fmax(before.size * factor, addend), fmax(before.exact_size, facts[node].hidden_term)};
    if (use == USE_ADDEND)
        after.exact_size = fmax(after.exact_size, addend);
    side->largest_term = fmax(side->largest_term, after.size);
    return after;
}

/* `is_result` holds while nothing but moves lie between the value and what the rewrite replaces. */
static Terms visit(Side *side, NodeId value, unsigned depth, bool is_result)
{
    Graph *graph = side->rewriter->graph;
    NodeId node = graph_producer(graph, value);
    const FloatFacts *facts = numerics_facts(side->rewriter->numerics);
    if (graph_op(graph, node) < OP_FIRST || intmap_get(side->kept, node) || depth > MAX_DEPTH)
        return (Terms){0};
    uint32_t place = intmap_get(&side->visited, node);
    assert(place <= side->terms.count);
    if (place)
        return side->terms.items[place - 1];
    Terms terms = {0};
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = graph_operand(graph, node, i);
        FloatUse use = float_use(&facts[node], i);
        if (use == USE_NONE || !may_hold_floats(graph, operand))
            continue;
        note_use(side, node, use, is_result);
        if (graph_constant(graph, operand))
            note_constant(side, operand, use, &facts[operand]);
        Terms more = visit(side, operand, depth + 1, is_result && use == USE_MOVED);
        terms = (Terms){fmax(terms.size, more.size), fmax(terms.exact_size, more.exact_size)};
    }
    if (facts[node].cancels)
        side->step = graph_op(graph, node);
    side->may_cancel |= facts[node].may_cancel;
    side->has_negative |= facts[node].range.low < 0;
    terms = note_terms(side, node, terms, facts);
    vec_push(graph->heap, &side->terms, terms);
    *intmap_at(graph->heap, &side->visited, node) = (uint32_t)side->terms.count;
    return terms;
}

static Side survey(Rewriter *rewriter, const Plan *plan, IntMap *kept, bool of_results)
{
    DType dtype = type_dtype(graph_type(rewriter->graph, plan->replacements[0].root));
    Side side = {rewriter, dtype, .kept = kept};
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        visit(&side, of_results ? plan->replacements[i].result : plan->replacements[i].root, 0, true);
    intmap_free(rewriter->graph->heap, &side.visited);
    vec_free(rewriter->graph->heap, &side.terms);
    return side;
}

static void keep(Rewriter *rewriter, IntMap *kept, NodeId value)
{
    if (graph_has(rewriter->graph, value, NODE_ATTACHED))
        *intmap_at(rewriter->graph->heap, kept, graph_producer(rewriter->graph, value)) = 1;
}

/* Describes the drafts, and finds the nodes at which both sides start. */
static IntMap find_kept(Rewriter *rewriter, const Plan *plan)
{
    Graph *graph = rewriter->graph;
    IntMap kept = {0};
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        keep(rewriter, &kept, plan->replacements[i].result);
    for (uint32_t i = 0; i < plan->placement_count; i++) {
        NodeId node = plan->placements[i].node;
        if (graph_has(graph, node, NODE_ATTACHED))
            continue;
        numerics_describe_draft(rewriter->numerics, node);
        for (uint32_t j = 0; j < graph_arity(graph, node); j++)
            keep(rewriter, &kept, graph_operand(graph, node, j));
    }
    return kept;
}

static const char *check_constants(const Side *before, const Side *after)
{
    double max_ratio = magnitude_max_ratio(before->dtype);
    if (after->overflows)
        return "a new constant would be infinite or NaN";
    if (before->has_extreme_factor || after->has_extreme_factor)
        return "a factor is so large or so small that a result could overflow or vanish";
    if (after->flushed_factors > before->flushed_factors)
        return "a part of a new factor would be flushed to zero";
    if (before->dtype == DTYPE_F16 && after->has_intermediate)
        return "a new intermediate result could overflow or vanish in float16";
    if (before->absorbs)
        return "a small constant would be absorbed by a larger one";
    if (before->largest_term > max_ratio || after->largest_term > max_ratio)
        return "a large constant term would round away the last digits of the sum";
    if (before->distributes)
        return "an added constant would be multiplied out, which loses digits where the sum is small";
    if (after->addends[0] * max_ratio < before->addends[1])
        return "two constants would cancel";
    return NULL;
}

static const char *refusal_for(Rewriter *rewriter, OpId reader, const char *change)
{
    if (!reader)
        return arena_printf(rewriter->scratch, "an output would see %s", change);
    return arena_printf(rewriter->scratch, "`%s` would see %s", rewriter->graph->ops.ops.items[reader].name.data,
                        change);
}

static const char *check_signs(Rewriter *rewriter, const Plan *plan)
{
    for (uint32_t i = 0; i < plan->replacement_count; i++) {
        OpId reader = numerics_sensitivity(rewriter->numerics, plan->replacements[i].root).sign_reader;
        if (reader)
            return refusal_for(rewriter, reader, "the sign of a zero change");
    }
    return NULL;
}

/* `kept` is the accuracy that the results still have. */
static const char *check_accuracy(Rewriter *rewriter, const Plan *plan, Accuracy kept)
{
    const char *change = kept == ACCURACY_ABSOLUTE ? "small results lose their digits" : "the change in rounding";
    for (uint32_t i = 0; i < plan->replacement_count; i++) {
        NodeId root = plan->replacements[i].root;
        if (!may_hold_floats(rewriter->graph, root))
            return refusal_for(rewriter, graph_op(rewriter->graph, graph_producer(rewriter->graph, root)), change);
        Sensitivity asked = numerics_sensitivity(rewriter->numerics, root);
        if (asked.accuracy > kept)
            return refusal_for(rewriter, asked.reader, change);
    }
    return NULL;
}

static const char *check_rounding(Rewriter *rewriter, const Plan *plan, FloatChange change)
{
    IntMap kept = find_kept(rewriter, plan);
    Side before = survey(rewriter, plan, &kept, false);
    Side after = survey(rewriter, plan, &kept, true);
    intmap_free(rewriter->graph->heap, &kept);
    if (!before.reads_floats)
        return NULL;
    if (before.step)
        return refusal_for(rewriter, before.step, "the change in rounding");
    Accuracy accuracy = ACCURACY_NORMWISE;
    if (change == FLOATS_APPROXIMATES)
        accuracy = ACCURACY_ABSOLUTE;
    else if (!before.may_cancel && !after.may_cancel)
        accuracy = ACCURACY_RELATIVE;
    const char *refusal = check_accuracy(rewriter, plan, accuracy);
    /* Zeros add up to 0 whatever their signs, so it matters on which side of a sum a sign stands. */
    if (!refusal && before.has_sum && before.has_negative)
        refusal = check_signs(rewriter, plan);
    return refusal ? refusal : check_constants(&before, &after);
}

static const char *check_evaluation(Rewriter *rewriter, const Plan *plan)
{
    for (uint32_t i = 0; i < plan->replacement_count; i++) {
        Replacement replacement = plan->replacements[i];
        if (folding_would_show(rewriter, replacement))
            return refusal_for(rewriter, numerics_sensitivity(rewriter->numerics, replacement.root).reader,
                               "the last digit, in which runtimes differ");
    }
    return NULL;
}

Numerics *rewriter_numerics(Rewriter *rewriter)
{
    assert(rewriter->graph->dialect && rewriter->graph->dialect->float_facts);
    if (!rewriter->has_numerics)
        numerics_analyse(rewriter->numerics);
    rewriter->has_numerics = true;
    return rewriter->numerics;
}

const char *plan_check_floats(Rewriter *rewriter, const Proposal *proposal, const Plan *plan)
{
    FloatChange change = proposal->floats;
    assert(change != FLOATS_EXACT);
    if (proposal->purpose == FOR_PREVIEW)
        return NULL;
    if (proposal->purpose == FOR_TERM) {
        if (change == FLOATS_EVALUATES || !may_hold_floats(rewriter->graph, plan->replacements[0].root))
            return NULL;
        return "inside `normal()`, nothing is known of the readers of a float";
    }
    rewriter_numerics(rewriter);
    if (change == FLOATS_EVALUATES)
        return check_evaluation(rewriter, plan);
    if (change == FLOATS_FLIPS_ZEROS)
        return check_signs(rewriter, plan);
    return check_rounding(rewriter, plan, change);
}
