/* From a match to a merge. An exact match of a plain rule goes straight into the e-graph. Any other is tried on its
 * mirror. With a watch or with proofs the first kind takes the long way too, which adds the same e-nodes in the same
 * order. */
#include "saturate/state.h"

static EId find(const Saturation *saturation, EId id)
{
    return egraph_find(saturation->egraph, id);
}

/* `into` is the class of the root if this is the whole result, and else 0. */
static inline EId add_node(Saturation *saturation, uint32_t head, bool is_constant, const EId *args, EId into)
{
    if (!is_constant)
        return egraph_add_to(saturation->egraph, head, args, into);
    EId node = egraph_add(saturation->egraph, head, args);
    classes_note_constant(saturation, node);
    return node;
}

static inline void join(Saturation *saturation, Growth *growth, EId root, EId result, uint32_t old_count)
{
    uint32_t added = saturation->egraph->count - old_count;
    growth->nodes += added;
    growth->merges += (find(saturation, result) != root && egraph_merge(saturation->egraph, root, result)) || added;
}

/* Puts the classes of its operands in `args`. */
static inline void gather_registers(Saturation *saturation, const Build *build, uint32_t place_count,
                                    const EPlace *places)
{
    for (uint32_t i = 0; i < build->arity; i++) {
        uint32_t operand = build->operands[i];
        EId id = operand < place_count ? places[operand].leader : saturation->registers.items[operand - place_count];
        saturation->args.items[i] = find(saturation, id);
    }
}

static inline void apply_plainly(Saturation *saturation, ActiveRule *active, uint32_t place_count, const EPlace *places,
                                 EId root)
{
    EId *built = saturation->registers.items, *args = saturation->args.items, result = 0;
    uint32_t old_count = saturation->egraph->count;
    size_t count = active->builds.count;
    for (size_t i = 0; i < count; i++) {
        const Build *build = &active->builds.items[i];
        gather_registers(saturation, build, place_count, places);
        result = built[i] = add_node(saturation, build->head, build->is_constant, args, i + 1 == count ? root : 0);
    }
    join(saturation, &active->growth, root, count ? result : places[active->result].leader, old_count);
}

/* Whether the plain result is in the class of the root already. */
static bool is_known(Saturation *saturation, const ActiveRule *active, uint32_t place_count, const EPlace *places,
                     EId root)
{
    EId *built = saturation->registers.items, *args = saturation->args.items;
    size_t count = active->builds.count;
    for (size_t i = 0; i < count; i++) {
        const Build *build = &active->builds.items[i];
        gather_registers(saturation, build, place_count, places);
        built[i] = egraph_lookup(saturation->egraph, build->head, args);
        if (!built[i])
            return false;
    }
    return find(saturation, count ? built[count - 1] : places[active->result].leader) == root;
}

/* The right side */

/* Puts the classes of its operands in `args`. False if one is not in the e-graph. */
static bool gather_args(Saturation *saturation, const Part *part)
{
    const Sides *sides = &saturation->sides;
    saturation->args.count = 0;
    for (uint32_t i = 0; i < saturation->egraph->heads.items[part->head].arity; i++) {
        uint32_t operand = sides->operands.items[part->first + i];
        if (operand && !sides->parts.items[operand].id)
            return false;
        vec_push(saturation->heap, &saturation->args, find(saturation, sides->parts.items[operand].id));
    }
    return true;
}

static uint32_t count_missing(Saturation *saturation)
{
    Sides *sides = &saturation->sides;
    uint32_t missing = 0;
    for (Part *part = &sides->parts.items[sides->root + 1]; part <= &vec_last(&sides->parts); part++) {
        part->id =
            gather_args(saturation, part) ? egraph_lookup(saturation->egraph, part->head, saturation->args.items) : 0;
        missing += !part->id;
    }
    return missing;
}

/* Whether the result adds something, and there is room for it. */
static bool is_news(Saturation *saturation, uint32_t result)
{
    EGraph *egraph = saturation->egraph;
    const Sides *sides = &saturation->sides;
    uint64_t room = saturation->max_nodes + saturation->fixed_count;
    uint32_t missing = count_missing(saturation);
    if (missing && egraph->node_count + missing > room) {
        egraph_rebuild(egraph);
        missing = count_missing(saturation);
    }
    if (missing && egraph->node_count + missing > room) {
        saturation->end = STOPPED_AT_NODES;
        return false;
    }
    return missing ||
           find(saturation, sides->parts.items[result].id) != find(saturation, sides->parts.items[sides->root].id);
}

static void prove(Saturation *saturation, const Rule *rule, uint32_t result)
{
    Sides *sides = &saturation->sides;
    Proofs *proofs = saturation->egraph->proofs;
    vec_each (part, &sides->parts) {
        saturation->args.count = 0;
        for (uint32_t i = 0; i < saturation->egraph->heads.items[part->head].arity; i++)
            vec_push(saturation->heap, &saturation->args,
                     sides->parts.items[sides->operands.items[part->first + i]].term);
        if (part->head)
            part->term = proofs_variant(proofs, part->id, saturation->args.items);
    }
    proofs_link(proofs, sides->parts.items[sides->root].term, sides->parts.items[result].term, rule->def.index + 1);
}

static void commit(Saturation *saturation, ActiveRule *active, uint32_t result)
{
    Sides *sides = &saturation->sides;
    EId root = find(saturation, sides->parts.items[sides->root].id);
    uint32_t old_count = saturation->egraph->count;
    for (uint32_t i = sides->root + 1; i < sides->parts.count; i++) {
        Part *part = &sides->parts.items[i];
        gather_args(saturation, part);
        bool is_constant = saturation->heads.items[part->head].tensor;
        part->id = add_node(saturation, part->head, is_constant, saturation->args.items, i == result ? root : 0);
        if (part->node && !is_constant)
            classes_note_type(saturation, part->id, graph_type(saturation->graph, part->node));
    }
    join(saturation, &active->growth, root, sides->parts.items[result].id, old_count);
    if (saturation->egraph->proofs)
        prove(saturation, active->rule, result);
}

static bool may_merge(Saturation *saturation, const Rule *rule, NodeId mirror, uint32_t result)
{
    const SaturationWatch *watch = &saturation->watch;
    bool may =
        !watch->may_merge || watch->may_merge(watch->context, rule, mirror, sides_shape(saturation, rule, result));
    if (watch->goes_on && !watch->goes_on(watch->context))
        saturation->end = STOPPED_BY_WATCH;
    return may;
}

/* It recurses as deep as a plain result is. */
static bool is_mirror_of(const Saturation *saturation, NodeId node, uint32_t index)
{
    const Graph *graph = saturation->graph;
    const Sides *sides = &saturation->sides;
    const Part *part = &sides->parts.items[index];
    if (index <= sides->root)
        return node == part->node;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        if (!is_mirror_of(saturation, graph_operand(graph, node, i), sides->operands.items[part->first + i]))
            return false;
    return true;
}

/* Opens a try of a plain rule, and takes it to the way of matching that has this result. */
static bool try_for(Saturation *saturation, const Rule *rule, NodeId mirror, uint32_t result)
{
    Matcher *matcher = saturation->matcher;
    uint32_t count;
    Outcome outcome = matcher_try(matcher, rule, mirror);
    while (outcome == OUTCOME_READY && !is_mirror_of(saturation, matcher_replacements(matcher, &count)->result, result))
        outcome = matcher_try_next(matcher);
    return outcome == OUTCOME_READY;
}

static void apply_in_full(Saturation *saturation, ActiveRule *active)
{
    uint32_t result = sides_plain_result(saturation, active);
    if (!is_news(saturation, result))
        return;
    bool is_allowed = true;
    if (saturation->watch.may_merge) {
        NodeId mirror = mirror_open(saturation, MIRROR_TO_ASK);
        if (try_for(saturation, active->rule, mirror, result))
            is_allowed = may_merge(saturation, active->rule, mirror, result);
        matcher_end(saturation->matcher);
        mirror_close(saturation);
    }
    if (is_allowed)
        commit(saturation, active, result);
}

/* Trying */

static void report_miss(Saturation *saturation, const Rule *rule, NodeId mirror, Outcome outcome, const char *reason)
{
    const SaturationWatch *watch = &saturation->watch;
    if (watch->miss)
        watch->miss(watch->context, rule, mirror, outcome, reason);
    if (watch->goes_on && !watch->goes_on(watch->context))
        saturation->end = STOPPED_BY_WATCH;
}

static void take_result(Saturation *saturation, ActiveRule *active, NodeId mirror)
{
    uint32_t count;
    const char *refusal;
    uint32_t result = sides_result(saturation, matcher_replacements(saturation->matcher, &count)->result, &refusal);
    assert(count == 1);
    if (!refusal && !is_news(saturation, result))
        return;
    if (!refusal)
        refusal = classes_refuse_merge(saturation, active->rule, result);
    if (refusal) {
        report_miss(saturation, active->rule, mirror, OUTCOME_REFUSED, refusal);
    } else if (may_merge(saturation, active->rule, mirror, result)) {
        classes_note_rounding(saturation, active->rule);
        commit(saturation, active, result);
    }
}

/* The count of e-nodes alone bounds neither memory nor time, if they are wide or rules compute large constants. */
static void check_size(Saturation *saturation)
{
    enum { RECOMPUTATIONS = 8 };
    if (!rounds_go_on(saturation))
        return;
    if (saturation->egraph->operand_count > saturation->max_operands)
        saturation->end = STOPPED_AT_NODES;
    else if (saturation->constant_bytes > saturation->max_constant_bytes ||
             saturation->computed_bytes > RECOMPUTATIONS * saturation->max_constant_bytes)
        saturation->end = STOPPED_AT_CONSTANTS;
    else if (saturation->multiplications > saturation->max_multiplications)
        saturation->end = STOPPED_AT_PRODUCTS;
}

static bool is_admitted(Saturation *saturation, const ActiveRule *active, NodeId mirror)
{
    vec_each (where, &active->wheres)
        if (!matcher_holds(saturation->matcher, *where, mirror))
            return false;
    return true;
}

/* Every way in which the rule matches the mirror gives a result. Says whether there is one. */
static bool try_mirror(Saturation *saturation, ActiveRule *active, NodeId mirror)
{
    Matcher *matcher = saturation->matcher;
    double counted = saturation->graph->multiplications;
    Outcome first = matcher_try_in_sweep(matcher, active->rule, mirror), outcome = first;
    for (; outcome == OUTCOME_READY && rounds_go_on(saturation); outcome = matcher_try_next(matcher)) {
        saturation->multiplications += saturation->graph->multiplications - counted;
        take_result(saturation, active, mirror);
        counted = saturation->graph->multiplications; /* what a watch computes does not count */
        check_size(saturation);
    }
    saturation->multiplications += saturation->graph->multiplications - counted;
    check_size(saturation);
    if (outcome == OUTCOME_ERROR || (first != OUTCOME_READY && first != OUTCOME_NO_MATCH))
        report_miss(saturation, active->rule, mirror, outcome, matcher_reason(matcher));
    matcher_end(matcher);
    return first != OUTCOME_NO_MATCH;
}

static void apply_by_trying(Saturation *saturation, ActiveRule *active)
{
    uint32_t combinations = 0;
    bool has_matched = false;
    do {
        NodeId mirror = mirror_open(saturation, MIRROR_TO_ASK);
        if (is_admitted(saturation, active, mirror))
            has_matched |= try_mirror(saturation, active, mirror);
        mirror_close(saturation);
    } while (active->reads_facts && rounds_go_on(saturation) &&
             mirror_next_views(saturation, MIRROR_TO_ASK, &combinations));
    active->growth.matches += has_matched;
}

/* Whether `fold` has a chance: its operands are constants, or inference knows its contents. */
static bool may_fold(const Saturation *saturation, EId node)
{
    const ClassData *own = data_of(saturation, node);
    for (uint32_t i = 0; i < saturation->egraph->nodes[node].arity; i++) {
        EId operand = egraph_args(saturation->egraph, node)[i];
        if (operand && !data_of(saturation, operand)->constant)
            return !own->constant && type_has_numbers(own->type);
    }
    return true;
}

uint32_t apply_match(Saturation *saturation, ActiveRule *active, const Variant *variant, const EPlace *places,
                     bool is_exact)
{
    const EGraph *egraph = saturation->egraph;
    EId root = find(saturation, places[0].leader);
    bool is_plain = is_exact && active->is_plain && (saturation->data.count == 1 || !data_of(saturation, root)->type);
    active->growth.matches += is_plain;
    if (is_plain && !saturation->watch.may_merge && !egraph->proofs &&
        egraph->node_count + active->builds.count <= saturation->max_nodes) {
        apply_plainly(saturation, active, variant->query.place_count, places, root);
        return 0;
    }
    if (active->has_plain_sides && is_known(saturation, active, variant->query.place_count, places, root)) {
        active->growth.matches += !is_plain;
        return 0;
    }
    if (!is_plain && active->rule->native && !may_fold(saturation, places[0].entry->node))
        return 0;
    sides_match(saturation, variant, places);
    if (is_plain)
        apply_in_full(saturation, active);
    else
        apply_by_trying(saturation, active);
    return is_plain ? 0 : (uint32_t)saturation->sides.parts.count;
}
