/* Finds the chain of rewrites that repeats, and tells a cycle from growth and from slow progress. */
#include "check/loops/trail.h"
#include "graph/fingerprint.h"

enum {
    MIN_DEPTH = 6,
    MIN_ITERATIONS = 3,
    TIPS_PER_RULE = 8, /* ends of chains that are looked at */
    TAIL = 1024,       /* moves of each */
    MAX_SAMPLES = 300, /* of its terms; no longer cycle is recognised */
    AMPLE_ITERATIONS = 16,
    MAX_TIDIERS = 4,  /* that are tested for being needed */
    SAMPLED = 500000, /* nodes in all those terms */
};

/* A chain whose rules repeat, oldest move first. */
typedef struct Chain {
    IdVec moves;
    uint32_t period;
} Chain;

static const Rule *rule_at(const Trail *trail, const IdVec *chain, size_t index)
{
    return trail->moves.items[chain->items[index]].rule;
}

/* Newest first. */
static void collect(const Trail *trail, uint32_t tip, size_t max_moves, IdVec *chain)
{
    chain->count = 0;
    for (uint32_t move = tip; move && chain->count < max_moves; move = trail->moves.items[move].parent)
        vec_push(trail->heap, chain, move);
}

/* How many moves at the front of a chain have this period. */
static size_t stretch(const Trail *trail, const IdVec *chain, uint32_t period)
{
    size_t end = period;
    while (end < chain->count && rule_at(trail, chain, end) == rule_at(trail, chain, end - period))
        end++;
    return end;
}

/* 0 if no period lasts for some iterations, and for half the chain. */
static uint32_t period_of(const Trail *trail, const IdVec *chain)
{
    for (uint32_t period = 1; (size_t)period * MIN_ITERATIONS < chain->count; period++) {
        size_t length = stretch(trail, chain, period);
        if (length > (size_t)period * MIN_ITERATIONS && 2 * length >= chain->count)
            return period;
    }
    return 0;
}

/* Of the long chains that were alive at the end, the one with the shortest period. */
static Chain find_chain(const Trail *trail, const Program *program)
{
    const Move *moves = trail->moves.items;
    uint32_t count = (uint32_t)trail->moves.count, deepest = 0, best = 0;
    for (uint32_t move = count / 2; move < count; move++)
        deepest = MAX(deepest, moves[move].depth);
    Chain chain = {0};
    uint32_t *tips = heap_new(trail->heap, uint32_t, program->rules.count);
    for (uint32_t move = count - 1; move > count - count / 4 - 1; move--) {
        if (moves[move].depth < MAX(MIN_DEPTH, deepest / 16) || tips[moves[move].rule->def.index]++ >= TIPS_PER_RULE)
            continue;
        collect(trail, move, TAIL, &chain.moves);
        uint32_t period = period_of(trail, &chain.moves);
        if (period &&
            (!best || period < chain.period || (period == chain.period && moves[move].depth >= moves[best].depth))) {
            best = move;
            chain.period = period;
        }
    }
    collect(trail, best, count, &chain.moves);
    chain.moves.count = best ? stretch(trail, &chain.moves, chain.period) : 0;
    for (size_t front = 0, back = chain.moves.count; front + 1 < back; front++) {
        uint32_t move = chain.moves.items[--back];
        chain.moves.items[back] = chain.moves.items[front];
        chain.moves.items[front] = move;
    }
    return chain;
}

/* The terms that the last moves of a chain replace. */
typedef struct Samples {
    const Trail *trail;
    const uint32_t *moves;
    size_t count, taken;
    uint32_t start;     /* of the chain */
    const bool *family; /* the moves that it leads to, or needs */
    Fingerprint *terms;
} Samples;

/* Another loop may turn further down in the same term. */
static bool is_foreign(const void *context, Graph *graph, NodeId value)
{
    const Samples *samples = context;
    if (!graph_has(graph, value, NODE_ATTACHED))
        return false;
    uint32_t builder = trail_builder(samples->trail, graph, value);
    return builder && !samples->family[builder] && builder > samples->start;
}

static void take_sample(void *context, Graph *graph, const Sighting *sighting)
{
    Samples *samples = context;
    if (samples->taken < samples->count && sighting->move == samples->moves[samples->taken])
        samples->terms[samples->taken++] = fingerprint_term(graph, sighting->root, is_foreign, samples);
}

static Samples sample(const Replay *replay, const Trail *trail, const Chain *chain)
{
    uint32_t start = chain->moves.items[0], tip = vec_last(&chain->moves);
    size_t affordable = SAMPLED / (trail->moves.items[tip].operators + trail->moves.count);
    size_t count = MIN(chain->moves.count, MAX(MIN(affordable, MAX_SAMPLES), 2 * (size_t)chain->period + 1));
    Samples samples = {trail,
                       chain->moves.items + chain->moves.count - count,
                       count,
                       .start = start,
                       .family = trail_between(trail, start, tip, true),
                       .terms = heap_new(trail->heap, Fingerprint, count)};
    trail_replay(replay, trail->heap, tip, take_sample, &samples);
    return samples;
}

/* By how many operators the chain and its family have grown the graph since a sample. */
static int64_t growth_since(const Samples *samples, size_t index)
{
    const Move *moves = samples->trail->moves.items;
    int64_t growth = 0;
    for (uint32_t move = samples->moves[index]; move < samples->moves[samples->count - 1]; move++)
        if (samples->family[move])
            growth += (int64_t)moves[move + 1].operators - (int64_t)moves[move].operators;
    return growth;
}

/* The term of a cycle may need several periods of the rules to come back: `*iteration` says how many moves. */
static LoopKind classify(const Samples *samples, uint32_t period, size_t *iteration)
{
    size_t last = samples->count - 1, first = last % period;
    for (*iteration = period; *iteration <= last; *iteration += period)
        if (samples->terms[last - *iteration].hash == samples->terms[last].hash &&
            !growth_since(samples, last - *iteration))
            return LOOP_CYCLE;
    *iteration = period;
    uint64_t before = samples->terms[first].weight, after = samples->terms[last].weight;
    int64_t growth = growth_since(samples, first);
    if (after < before || (after == before && growth < 0))
        return LOOP_NONE;
    return after > before || growth > 0 ? LOOP_GROWTH : LOOP_DRIFT;
}

/* Merging twins shows in no term. */
static bool *moves_between(const Trail *trail, uint32_t first, uint32_t last, LoopKind kind)
{
    bool *marks = trail_between(trail, first, last, kind == LOOP_CYCLE);
    for (uint32_t move = first + 1; move < last; move++)
        marks[move] &= !rule_has(trail->moves.items[move].rule, NATIVE_MERGES);
    return marks;
}

static void name_culprits(const Program *program, const Trail *trail, const bool *iteration, Loop *loop, Arena *arena)
{
    bool *takes_part = heap_new(trail->heap, bool, program->rules.count);
    for (size_t i = 1; i < trail->moves.count; i++) {
        const Move *move = &trail->moves.items[i];
        if (!iteration[i])
            continue;
        takes_part[move->rule->def.index] = true;
        if (move->pass != loop->pass)
            loop->pass = NULL;
    }
    vec_each (rule, &program->rules)
        if (takes_part[(*rule)->def.index])
            vec_push(arena->heap, &loop->rules, *rule);
}

static void name_tidiers(const Trail *trail, uint32_t first, uint32_t last, Loop *loop, Arena *arena)
{
    const bool *is_needed = trail_between(trail, first, last, false);
    vec_each (rule, &loop->rules) {
        uint32_t move = first;
        while (move < last && !(is_needed[move] && trail->moves.items[move].rule == *rule))
            move++;
        if (move == last && loop->tidiers.count < MAX_TIDIERS)
            vec_push(arena->heap, &loop->tidiers, *rule);
    }
}

static Loop describe(const Replay *replay, const Trail *trail, const Chain *chain, Arena *arena)
{
    Samples samples = sample(replay, trail, chain);
    if (samples.taken != samples.count)
        return (Loop){.kind = LOOP_NONE};
    size_t iteration;
    Loop loop = {.kind = classify(&samples, chain->period, &iteration)};
    if (loop.kind == LOOP_NONE)
        return loop;
    /* The last whole iteration that starts as the first did. */
    const uint32_t *moves = chain->moves.items;
    size_t from = ((chain->moves.count - 1) / iteration - 1) * iteration;
    bool *shown = moves_between(trail, moves[from], moves[from + iteration], loop.kind);
    loop.is_inner = trail->moves.items[moves[from]].is_inner;
    loop.pass = trail->moves.items[moves[from]].pass;
    name_culprits(replay->compiled->program, trail, shown, &loop, arena);
    loop.shown_by = moves[MIN(chain->moves.count - 1, AMPLE_ITERATIONS * iteration)];
    if (loop.kind == LOOP_CYCLE) {
        name_tidiers(trail, moves[from], moves[from + iteration], &loop, arena);
    } else {
        from = 0;
        shown = moves_between(trail, moves[0], moves[2 * iteration], loop.kind);
    }
    trail_draw(replay, trail, moves[from], shown, &loop, arena);
    return loop;
}

/* Rules that come in no fixed order still form one long chain. This looks at the later half of the trail. */
static const bool *find_bystanders(const Trail *trail, const Program *program, Arena *arena)
{
    const Move *moves = trail->moves.items;
    uint32_t count = (uint32_t)trail->moves.count, tip = count - 1;
    for (uint32_t move = count - count / 4; move < count; move++)
        if (moves[move].depth > moves[tip].depth)
            tip = move;
    uint32_t first = tip;
    while (first > count / 2 && moves[first].parent)
        first = moves[first].parent;
    if (moves[tip].depth - moves[first].depth < MIN_DEPTH)
        return NULL;
    const bool *is_needed = trail_between(trail, first, tip, false);
    bool *stood_by = arena_new(arena, bool, program->rules.count);
    for (uint32_t move = first; move < tip; move++)
        stood_by[moves[move].rule->def.index] = true;
    for (uint32_t move = first; move < tip; move++)
        stood_by[moves[move].rule->def.index] &= !is_needed[move];
    return stood_by;
}

static Loop search(const Replay *replay, uint32_t max_steps, Arena *arena)
{
    Heap *heap = heap_child(arena->heap);
    Trail trail = trail_record(replay, heap, max_steps);
    Loop loop = {0};
    if (trail.end == RUN_UNSETTLED) {
        Chain chain = find_chain(&trail, replay->compiled->program);
        if (chain.moves.count)
            loop = describe(replay, &trail, &chain, arena);
        else
            loop.stood_by = find_bystanders(&trail, replay->compiled->program, arena);
    }
    loop.steps = trail.moves.count - 1;
    loop.end = trail.end;
    heap_close(heap);
    return loop;
}

static bool has_only_rules_of(const Loop *loop, const Loop *other)
{
    size_t shared = 0;
    vec_each (rule, &loop->rules)
        vec_each (same, &other->rules)
            shared += *rule == *same;
    return shared == loop->rules.count;
}

/* A rule that tidies up belongs to a cycle only if the term would not come back without it. So that is tried. */
Loop loop_find(const Replay *replay, uint32_t max_steps, Arena *arena)
{
    const Loop found = search(replay, max_steps, arena);
    Loop loop = found;
    Settings settings = *replay->settings;
    Replay without = *replay;
    size_t defs = replay->compiled->program->defs.count;
    settings.disabled = memcpy(arena_new(arena, bool, defs), settings.disabled, defs);
    without.settings = &settings;
    vec_each (tidier, &found.tidiers) {
        settings.disabled[(*tidier)->def.id] = true;
        Loop shorter = search(&without, found.shown_by, arena);
        if (shorter.kind == LOOP_CYCLE && has_only_rules_of(&shorter, &loop))
            loop = shorter;
        else
            settings.disabled[(*tidier)->def.id] = false;
    }
    return loop;
}
