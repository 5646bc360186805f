/* The contract for floating point: whether a rule that is not exact may fire here. It compares the nodes that the
 * rewrite takes away with those that it builds, and asks how sensitive the readers are. docs/floats.md has the terms.
 */
#include "analysis/magnitudes.h"
#include "rewrite/plan.h"

/* How far down the nodes on either side are followed. */
enum { MAX_DEPTH = 16 };
/* A difference from a constant is exact where it is small. Multiplied out, it has the rounding error of the constant.
 */
enum { MAX_DISTRIBUTED = 4 };
/* A constant of more elements is a weight or a table. */
enum { MAX_THRESHOLDS = 256 };

/* The constant terms in a value. */
typedef struct Terms {
    double size;       /* of the largest, times the factors that it has met since */
    double exact_size; /* of the largest that was added by itself, and has met none */
} Terms;

/* What the nodes on one side of a rewrite do. */
typedef struct Side {
    Matcher *matcher;
    DType dtype;
    IntMap *kept;   /* the nodes of the graph that the results read */
    IntMap visited; /* from a node to its place in `terms`, counted from 1 */
    Vec(Terms) terms;
    bool reads_floats, may_cancel, has_intermediate, absorbs, distributes, has_extreme_factor, overflows;
    bool has_sum, has_negative;
    OpId step;              /* an operator among them that jumps */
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
    Graph *graph = side->matcher->graph;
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
        side->step = graph_op(side->matcher->graph, node);
    if (!is_result && (use == USE_FACTOR || use == USE_DIVISOR || use == USE_ADDEND))
        side->has_intermediate = true;
}

/* `before` is what the operands hold. */
static Terms note_terms(Side *side, NodeId node, Terms before, const FloatFacts *facts)
{
    Graph *graph = side->matcher->graph;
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
    Graph *graph = side->matcher->graph;
    NodeId node = graph_producer(graph, value);
    const FloatFacts *facts = numerics_facts(side->matcher->numerics);
    if (graph_op(graph, node) < OP_FIRST || intmap_get(side->kept, node) || depth > MAX_DEPTH)
        return (Terms){0};
    uint32_t place = intmap_get(&side->visited, node);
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
    side->may_cancel |= facts[node].may_cancel;
    side->has_negative |= facts[node].range.low < 0;
    terms = note_terms(side, node, terms, facts);
    vec_push(graph->heap, &side->terms, terms);
    *intmap_at(graph->heap, &side->visited, node) = (uint32_t)side->terms.count;
    return terms;
}

static Side survey(Matcher *matcher, const Plan *plan, IntMap *kept, bool of_results)
{
    DType dtype = type_dtype(graph_type(matcher->graph, plan->replacements[0].root));
    Side side = {matcher, dtype, .kept = kept};
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        visit(&side, of_results ? plan->replacements[i].result : plan->replacements[i].root, 0, true);
    intmap_free(matcher->heap, &side.visited);
    vec_free(matcher->heap, &side.terms);
    return side;
}

static void keep(Matcher *matcher, IntMap *kept, NodeId value)
{
    if (graph_has(matcher->graph, value, NODE_ATTACHED))
        *intmap_at(matcher->heap, kept, graph_producer(matcher->graph, value)) = 1;
}

/* Describes the drafts, and finds the nodes at which both sides start. */
static IntMap find_kept(Matcher *matcher, const Plan *plan)
{
    Graph *graph = matcher->graph;
    IntMap kept = {0};
    for (uint32_t i = 0; i < plan->replacement_count; i++)
        keep(matcher, &kept, plan->replacements[i].result);
    for (uint32_t i = 0; i < plan->placement_count; i++) {
        NodeId node = plan->placements[i].node;
        if (graph_has(graph, node, NODE_ATTACHED))
            continue;
        numerics_describe_draft(matcher->numerics, node);
        for (uint32_t j = 0; j < graph_arity(graph, node); j++)
            keep(matcher, &kept, graph_operand(graph, node, j));
    }
    return kept;
}

/* Why the constants do not allow the rewrite, or NULL. */
static const char *fault_in_constants(const Side *before, const Side *after)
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
    if (before->largest_term > max_ratio || after->largest_term > max_ratio || before->distributes)
        return "a large constant term would take other digits with it";
    if (after->addends[0] * max_ratio < before->addends[1])
        return "two constants would cancel";
    return NULL;
}

static bool refuse_for_reader(Matcher *matcher, OpId reader, const char *change)
{
    if (reader)
        vm_refuse(matcher, "`%s` would see %s", matcher->graph->ops.ops.items[reader].name.data, change);
    else
        vm_refuse(matcher, "an output would see %s", change);
    return false;
}

static bool keeps_signs(Matcher *matcher, const Plan *plan)
{
    for (uint32_t i = 0; i < plan->replacement_count; i++) {
        OpId reader = numerics_sensitivity(matcher->numerics, plan->replacements[i].root).sign_reader;
        if (reader)
            return refuse_for_reader(matcher, reader, "the sign of a zero change");
    }
    return true;
}

/* `kept` is the accuracy that the results still have. */
static bool is_accurate_enough(Matcher *matcher, const Plan *plan, Accuracy kept)
{
    const char *change = kept == ACCURACY_ABSOLUTE ? "small results lose their digits" : "the change in rounding";
    for (uint32_t i = 0; i < plan->replacement_count; i++) {
        NodeId root = plan->replacements[i].root;
        if (!may_hold_floats(matcher->graph, root))
            return refuse_for_reader(matcher, graph_op(matcher->graph, graph_producer(matcher->graph, root)), change);
        Sensitivity asked = numerics_sensitivity(matcher->numerics, root);
        if (asked.accuracy > kept)
            return refuse_for_reader(matcher, asked.reader, change);
    }
    return true;
}

static bool may_change_rounding(Matcher *matcher, const Plan *plan, FloatChange change)
{
    IntMap kept = find_kept(matcher, plan);
    Side before = survey(matcher, plan, &kept, false);
    Side after = survey(matcher, plan, &kept, true);
    intmap_free(matcher->heap, &kept);
    if (!before.reads_floats)
        return true;
    if (before.step)
        return refuse_for_reader(matcher, before.step, "the change in rounding");
    Accuracy accuracy = ACCURACY_NORMWISE;
    if (change == FLOATS_APPROXIMATES)
        accuracy = ACCURACY_ABSOLUTE;
    else if (!before.may_cancel && !after.may_cancel)
        accuracy = ACCURACY_RELATIVE;
    if (!is_accurate_enough(matcher, plan, accuracy))
        return false;
    /* Zeros add up to 0 whatever their signs, so it matters on which side of a sum a sign stands. */
    if (before.has_sum && before.has_negative && !keeps_signs(matcher, plan))
        return false;
    const char *fault = fault_in_constants(&before, &after);
    if (fault)
        vm_refuse(matcher, "%s", fault);
    return !fault;
}

/* Whole numbers come out of any sum or power as they should. */
static bool is_whole(const Tensor *tensor)
{
    for (size_t i = 0; dtype_is_float(tensor->dtype) && i < tensor->count; i++)
        if (tensor_float(tensor, i) != rint(tensor_float(tensor, i)))
            return false;
    return true;
}

/* Whether the readers would tell the evaluator's result from a runtime's. Ties are lost in the layer that reads a large
 * result, though it may not count as one before its weights are folded. */
static bool sees_evaluation(Sensitivity readers, const FloatFacts *node, const Tensor *result)
{
    if (node->is_exact || is_whole(result))
        return false;
    if (result->count > MAX_THRESHOLDS)
        return readers.accuracy == ACCURACY_EXACT;
    Accuracy asked = sensitivity_within(readers, magnitude_of_constant(result).range).accuracy;
    return asked >= ACCURACY_TIES || (asked == ACCURACY_RELATIVE && node->may_cancel);
}

/* The last digit of a logarithm or of a long sum is the runtime's to choose. */
static bool may_fold(Matcher *matcher, const Plan *plan)
{
    Graph *graph = matcher->graph;
    for (uint32_t i = 0; i < plan->replacement_count; i++) {
        Replacement replacement = plan->replacements[i];
        Sensitivity asked = numerics_sensitivity(matcher->numerics, replacement.root);
        NodeId node = graph_producer(graph, replacement.root);
        const Tensor *result = graph_constant(graph, replacement.result);
        if (result && graph_op_of(graph, node)->flags & OP_IN_DIALECT &&
            sees_evaluation(asked, &numerics_facts(matcher->numerics)[node], result))
            return refuse_for_reader(matcher, asked.reader, "the last digit, in which runtimes differ");
    }
    return true;
}

static bool is_checked(const Matcher *matcher, const Rule *rule)
{
    const Dialect *dialect = matcher->graph->dialect;
    return rule->floats != FLOATS_EXACT && dialect && dialect->float_facts &&
           !is_true(matcher->options[rule->fast_math]);
}

void matcher_analyse_floats(Matcher *matcher)
{
    matcher->has_numerics = false;
    for (size_t i = 0; i < matcher->pass->members.count; i++)
        matcher->has_numerics |= is_checked(matcher, matcher->pass->members.items[i].rule);
    matcher->checks_floats = matcher->has_numerics;
    if (matcher->has_numerics)
        numerics_analyse(matcher->numerics);
}

void matcher_relax_floats(Matcher *matcher, const IdVec *released, IdVec *relaxed)
{
    for (size_t i = 0; matcher->checks_floats && matcher->has_numerics && i < released->count; i++)
        numerics_relax(matcher->numerics, released->items[i], relaxed);
}

const Numerics *matcher_numerics(Matcher *matcher)
{
    const Dialect *dialect = matcher->graph->dialect;
    if (!dialect || !dialect->float_facts)
        return NULL;
    if (!matcher->has_numerics)
        numerics_analyse(matcher->numerics);
    matcher->has_numerics = true;
    return matcher->numerics;
}

bool plan_keeps_floats(Matcher *matcher, const Plan *plan)
{
    const Attempt *attempt = vm_attempt(matcher);
    FloatChange change = attempt->rule->floats;
    if (!is_checked(matcher, attempt->rule) || attempt->is_preview)
        return true;
    if (attempt->in_normal) {
        if (change == FLOATS_EVALUATES || !may_hold_floats(matcher->graph, plan->replacements[0].root))
            return true;
        vm_refuse(matcher, "inside `normal()`, nothing is known of the readers of a float");
        return false;
    }
    matcher_numerics(matcher);
    if (change == FLOATS_EVALUATES)
        return may_fold(matcher, plan);
    if (change == FLOATS_FLIPS_ZEROS)
        return keeps_signs(matcher, plan);
    return may_change_rounding(matcher, plan, change);
}
