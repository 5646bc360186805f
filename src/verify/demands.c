#include "verify/demands.h"

#include "analysis/numerics.h"

static Rounding rounding_of(const Numerics *numerics, NodeId node)
{
    const FloatFacts *facts = &numerics_facts(numerics)[node];
    if (facts->is_exact)
        return numerics_sensitivity(numerics, node).accuracy >= ACCURACY_TIES ? ROUNDING_PINNED : ROUNDING_ONCE;
    if (float_use(facts, 0) == USE_WEIGHT)
        return ROUNDING_SUM;
    return facts->may_cancel ? ROUNDING_ABSOLUTE : ROUNDING_FUNCTION;
}

void demands_note(Slice *slice)
{
    const Numerics *numerics = matcher_numerics(slice->matcher);
    if (!numerics)
        return;
    vec_each (part, &slice->parts)
        if (part->kind == PART_NODE && !part->is_new)
            part->rounding = rounding_of(numerics, part->value);
    vec_each (sides, &slice->roots)
        sides->sensitivity = numerics_sensitivity(numerics, slice->parts.items[sides->before].value);
    slice->has_demands = true;
}
