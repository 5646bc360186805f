/* Rounds of matching, their limits, and back-off.
 *
 * In one round a rule may add only a share of the e-nodes that the limit allows, and look at only so many. If it wants
 * more it is interrupted and rests, and afterwards it may do twice as much. A round that has changed nothing wakes all
 * rules before it ends, so resting never hides that the e-graph is saturated. */
#include "os/clock.h"
#include "saturate/state.h"

enum {
    SHARE_OF_NODES = 64,
    WORK_PER_NODE = 32,
    WORK_PER_PART = 2, /* of a match that takes a try */
    MAX_WORK_DOUBLINGS = 4,
    MAX_REST_DOUBLINGS = 2,
    FUEL = 4096,          /* between two looks at the clock */
    REBUILD_PENDING = 64, /* a long wait would let rules build on e-nodes that are about to be merged */
};

typedef struct Matching {
    ESearch search;
    Saturation *saturation;
    ActiveRule *active;
    const Variant *variant;
    int64_t work;       /* that is left, beyond the fuel */
    uint64_t max_added; /* for `growth.nodes` */
    bool is_overworked;
} Matching;

static bool has_time(Saturation *saturation)
{
    if (saturation->deadline > 0 && rounds_go_on(saturation) && os_clock() >= saturation->deadline)
        saturation->end = STOPPED_AT_SECONDS;
    return rounds_go_on(saturation);
}

static bool refuel(ESearch *search)
{
    Matching *matching = (Matching *)search;
    matching->work -= FUEL - search->fuel;
    search->fuel = FUEL;
    matching->is_overworked = matching->work <= 0;
    return has_time(matching->saturation) && !matching->is_overworked;
}

/* Only a scalar integer is sure to match an integer, or not to. */
static ETest test(ESearch *search, uint32_t what, EId leader)
{
    const Matching *matching = (Matching *)search;
    EId constant = data_of(matching->saturation, leader)->constant;
    if (!constant)
        return ETEST_FAILS;
    Val literal = matching->active->literals.items[what];
    const Tensor *tensor = head_of(matching->saturation, constant)->tensor;
    if (literal.kind == VAL_NONE)
        return ETEST_HOLDS;
    if (literal.kind != VAL_INT || tensor->rank || tensor->dtype != DTYPE_I64)
        return ETEST_INEXACT;
    return tensor_int(tensor, 0) == literal.integer ? ETEST_HOLDS : ETEST_FAILS;
}

static bool found(ESearch *search, bool is_exact)
{
    Matching *matching = (Matching *)search;
    Saturation *saturation = matching->saturation;
    EGraph *egraph = saturation->egraph;
    search->fuel -=
        WORK_PER_PART * (int64_t)apply_match(saturation, matching->active, matching->variant, search->places, is_exact);
    if (egraph->pending.count > REBUILD_PENDING + egraph->spill.count / REBUILD_PENDING)
        egraph_rebuild(egraph);
    return rounds_go_on(saturation) && matching->active->growth.nodes <= matching->max_added;
}

static void make_room(Saturation *saturation, const ActiveRule *active)
{
    vec_reserve(saturation->heap, &saturation->registers, active->builds.count);
    vec_each (build, &active->builds)
        vec_reserve(saturation->heap, &saturation->args, build->arity + 1);
}

static Matching start_matching(Saturation *saturation, ActiveRule *active)
{
    uint64_t scale = MAX(saturation->max_nodes, saturation->loaded.count);
    uint64_t share = MAX(scale / SHARE_OF_NODES, 4 * saturation->loaded.count);
    return (Matching){{saturation->egraph, &saturation->index, active->since, FUEL, NULL, test, found, refuel},
                      saturation,
                      active,
                      .work = (int64_t)(MAX(scale, FUEL) * WORK_PER_NODE) << MIN(active->bans, MAX_WORK_DOUBLINGS),
                      .max_added = active->growth.nodes + (share << MIN(active->bans, 16))};
}

/* False if the rule has more to look at than it will ever be let. */
static bool run_rule(Saturation *saturation, ActiveRule *active)
{
    double start = saturation->request->is_timed ? os_clock() : 0;
    Matching matching = start_matching(saturation, active);
    make_room(saturation, active);
    bool is_done = true;
    for (size_t i = 0; i < active->variants.count && is_done; i++) {
        matching.variant = &active->variants.items[i];
        matching.search.places = heap_new(saturation->heap, EPlace, matching.variant->query.place_count);
        is_done = ematch(&matching.search, &matching.variant->query);
        heap_free(saturation->heap, matching.search.places);
    }
    egraph_rebuild(saturation->egraph);
    if (saturation->request->is_timed)
        active->growth.seconds += os_clock() - start;
    if (is_done)
        active->since = saturation->round;
    if (is_done || !rounds_go_on(saturation))
        return true;
    active->growth.is_held_back = true;
    active->rests_until = saturation->round + 1 + (1U << MIN(active->bans, MAX_REST_DOUBLINGS));
    return active->bans++ < MAX_WORK_DOUBLINGS || !matching.is_overworked;
}

static bool has_changed(const Saturation *saturation)
{
    vec_each (active, &saturation->rules)
        if (active->growth.merges)
            return true;
    return saturation->has_learnt;
}

static void wake_rules(Saturation *saturation)
{
    bool is_stuck = false;
    vec_each (active, &saturation->rules) {
        bool may_finish = true;
        while (may_finish && active->since < saturation->round && has_time(saturation) && !active->growth.merges)
            may_finish = run_rule(saturation, active);
        is_stuck |= !may_finish;
    }
    if (is_stuck && rounds_go_on(saturation) && !has_changed(saturation))
        saturation->end = STOPPED_AT_MATCHES;
}

static void report_round(Saturation *saturation)
{
    const SaturationWatch *watch = &saturation->watch;
    vec_each (active, &saturation->rules) {
        saturation->merges += active->growth.merges;
        if (watch->grow)
            watch->grow(watch->context, active->rule, &active->growth);
        active->growth = (Growth){0};
    }
}

/* A rule that is behind needs more than what the last round has changed. */
static void index_for_round(Saturation *saturation)
{
    uint32_t height = 0;
    bool is_behind = false;
    vec_each (active, &saturation->rules) {
        height = MAX(height, active->height);
        is_behind |= active->since < saturation->round;
    }
    if (is_behind)
        eindex_build(&saturation->index, saturation->egraph);
    else
        eindex_update(&saturation->index, saturation->egraph, height);
}

/* Says whether it has changed anything. */
static bool run_round(Saturation *saturation)
{
    if (saturation->watch.begin_round)
        saturation->watch.begin_round(saturation->watch.context, saturation->round + 1);
    index_for_round(saturation);
    saturation->egraph->timestamp = ++saturation->round + 1;
    saturation->has_learnt = false;
    vec_each (active, &saturation->rules) {
        if (active->rests_until > saturation->round)
            active->growth.is_held_back = true;
        else if (has_time(saturation))
            run_rule(saturation, active);
    }
    if (!has_changed(saturation))
        wake_rules(saturation);
    classes_refresh(saturation);
    bool changed = has_changed(saturation);
    report_round(saturation);
    return changed;
}

void rounds_run(Saturation *saturation)
{
    while (has_time(saturation) && run_round(saturation))
        if (saturation->round == saturation->max_rounds && rounds_go_on(saturation))
            saturation->end = STOPPED_AT_ROUNDS;
}
