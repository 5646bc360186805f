#include "verify/demands.h"

#include "analysis/magnitudes.h"
#include "analysis/numerics.h"

/* Where a rule may regroup, a reader that sees ties, such as a sum of large values, is one that it replaces. */
static bool is_pinned(const Slice *slice, const Numerics *numerics, NodeId node)
{
    Accuracy accuracy = numerics_sensitivity(numerics, node).accuracy;
    return accuracy == ACCURACY_EXACT || (accuracy == ACCURACY_TIES && !slice->regroups);
}

static Rounding rounding_of(const Slice *slice, const Numerics *numerics, NodeId node)
{
    const FloatFacts *facts = &numerics_facts(numerics)[node];
    if (facts->is_exact)
        return is_pinned(slice, numerics, node) ? ROUNDING_PINNED : ROUNDING_ONCE;
    if (float_use(facts, 0) == USE_WEIGHT)
        return ROUNDING_SUM;
    return facts->may_cancel ? ROUNDING_ABSOLUTE : ROUNDING_FUNCTION;
}

/* Whether a result of the old side may be the small rest of large terms. Of a nested graph, nothing says that it is
 * not.
 */
static bool may_cancel(const Slice *slice, const Numerics *numerics)
{
    vec_each (part, &slice->parts)
        if (part->kind == PART_NODE && !part->is_new &&
            (numerics_facts(numerics)[part->value].may_cancel || graph_has(slice->graph, part->value, NODE_REGIONS)))
            return true;
    return false;
}

/* Whether it is a new function of one value, whose small results have an error as if they were near 1. */
static bool is_rough_function(const Numerics *numerics, const Part *part)
{
    if (!part->is_new || part->kind != PART_NODE || part->read_count != 1)
        return false;
    const FloatFacts *facts = &numerics_facts(numerics)[part->value];
    FloatUse use = float_use(facts, 0);
    return facts->may_cancel && !facts->is_exact && (use == USE_SMOOTH || use == USE_EXPONENT);
}

static bool subtracts_first(Graph *graph, const Numerics *numerics, NodeId node)
{
    double max_term = magnitude_max_ratio(type_dtype(graph_type(graph, node)));
    const FloatFacts *facts = &numerics_facts(numerics)[node];
    return float_use(facts, 0) == USE_SMOOTH && facts->hidden_term > max_term;
}

/* Whether a new constant only gives the elements of an old one another shape. */
static bool is_copy(const Slice *slice, const Part *constant)
{
    const Tensor *copy = graph_constant(slice->graph, constant->value);
    vec_each (part, &slice->parts) {
        const Tensor *old = graph_constant(slice->graph, part->value);
        if (old && old->size && !part->is_new && old->size == copy->size &&
            memcmp(old->data, copy->data, old->size) == 0)
            return true;
    }
    return false;
}

/* Where the old side loses nothing to a large mean, the new side must be able to show that it does not either. */
static void note_exact_terms(Slice *slice, const Numerics *numerics)
{
    vec_each (part, &slice->parts) {
        if (part->kind == PART_NODE)
            part->is_exact = subtracts_first(slice->graph, numerics, part->value);
        slice->subtracts_mean |= part->is_exact && !part->is_new;
    }
    if (!slice->subtracts_mean)
        return;
    vec_each (part, &slice->parts) {
        if (part->is_new && part->kind == PART_NODE)
            part->is_exact |= numerics_facts(numerics)[part->value].is_exact;
        else if (part->is_new && part->kind == PART_CONSTANT)
            part->is_exact = is_copy(slice, part);
    }
}

void demands_note(Slice *slice)
{
    Numerics *numerics = matcher_numerics(slice->matcher);
    if (!numerics)
        return;
    vec_each (sides, &slice->roots) {
        sides->sensitivity = numerics_sensitivity(numerics, slice->parts.items[sides->before].value);
        slice->regroups &= sides->sensitivity.accuracy < ACCURACY_TIES;
    }
    vec_each (part, &slice->parts) {
        if (part->is_new && part->kind != PART_OUTPUT)
            numerics_describe_draft(numerics, part->value);
        else if (part->kind == PART_NODE)
            part->rounding = rounding_of(slice, numerics, part->value);
    }
    slice->is_ieee = true;
    vec_each (part, &slice->parts)
        if (part->kind == PART_NODE)
            slice->is_ieee &= numerics_facts(numerics)[part->value].is_exact;
    note_exact_terms(slice, numerics);
    vec_each (sides, &slice->roots) {
        sides->loses_tail = sides->sensitivity.accuracy >= ACCURACY_RELATIVE &&
                            is_rough_function(numerics, &slice->parts.items[sides->after]) &&
                            !may_cancel(slice, numerics);
    }
    slice->has_demands = true;
}
