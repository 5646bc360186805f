/* The search recurses once for each step of the query. */
#include "egraph/ematch.h"

enum { HAS_NEW = 1, IS_INEXACT = 2, SHORT_RANGE = 8 };

static bool run(ESearch *search, const EStep *step, unsigned state);

static const EId *args_of(const ESearch *search, const EEntry *entry, uint32_t arity)
{
    if (arity > INLINE_ARGS)
        return search->index->spill.items + entry->args[0];
    return entry->args;
}

static inline bool next(ESearch *search, const EStep *step, unsigned state)
{
    if (step[1].kind == ESTEP_DONE)
        return search->found(search, !(state & IS_INEXACT));
    return run(search, step + 1, state);
}

static inline bool enter(ESearch *search, const EStep *step, const EEntry *entry, unsigned state)
{
    uint32_t arity = step->count;
    if (entry->head != step->head) {
        arity = search->egraph->heads.items[entry->head].arity;
        state |= IS_INEXACT;
        if (arity < step->min_arity)
            return true;
    }
    const EId *args = args_of(search, entry, arity);
    EPlace *operands = search->places + step->other;
    search->places[step->place].entry = entry;
    for (uint32_t i = 0; i < step->count; i++) {
        operands[i].leader = i < arity ? args[i] : 0;
        operands[i].operand = i;
    }
    if (!next(search, step, state))
        return false;
    if (!step->swaps)
        return true;
    operands[0] = (EPlace){.leader = args[1], .operand = 1};
    operands[1] = (EPlace){.leader = args[0], .operand = 0};
    return next(search, step, state);
}

static inline bool has_fuel(ESearch *search)
{
    return --search->fuel > 0 || search->refuel(search);
}

static bool open_class(ESearch *search, const EStep *step, unsigned state)
{
    ERange range = search->index->ranges.items[search->places[step->place].leader];
    bool needs_new = step->is_last && !(state & HAS_NEW);
    if (needs_new && range.newest <= search->since)
        return true;
    const EEntry *entry = search->index->entries.items + range.first, *end = entry + (range.end - range.first);
    for (const EEntry *high = end; high - entry > SHORT_RANGE && entry->op < step->low_op;) {
        const EEntry *middle = entry + (high - entry) / 2;
        if (middle->op < step->low_op)
            entry = middle + 1;
        else
            high = middle;
    }
    for (; entry < end && entry->op <= step->high_op; entry++) {
        bool is_new = entry->timestamp > search->since;
        if (!has_fuel(search))
            return false;
        if (entry->op >= step->low_op && (is_new || !needs_new) && !enter(search, step, entry, state | is_new))
            return false;
    }
    return true;
}

static bool pick(ESearch *search, const EStep *step, unsigned state)
{
    const EEntry *entry = search->places[step->other].entry;
    uint32_t arity = search->egraph->heads.items[entry->head].arity;
    for (uint32_t i = 0; i < arity; i++) {
        search->places[step->place] = (EPlace){.leader = args_of(search, entry, arity)[i], .operand = i};
        if (!has_fuel(search) || !next(search, step, state))
            return false;
    }
    return true;
}

static bool run(ESearch *search, const EStep *step, unsigned state)
{
    EId leader = search->places[step->place].leader;
    switch (step->kind) {
    case ESTEP_OPEN: return open_class(search, step, state);
    case ESTEP_PICK: return pick(search, step, state);
    case ESTEP_SAME: return leader != search->places[step->other].leader || next(search, step, state);
    default: break;
    }
    assert(step->kind == ESTEP_TEST);
    ETest test = search->test(search, step->other, leader);
    if (test == ETEST_INEXACT)
        state |= IS_INEXACT;
    return test == ETEST_FAILS || next(search, step, state);
}

bool ematch(ESearch *search, const EQuery *query)
{
    const EIndex *index = search->index;
    const EStep *step = query->steps;
    assert(step->kind == ESTEP_OPEN && step->place == 0);
    uint32_t ops = (uint32_t)index->op_starts.count - 2;
    uint32_t end = index->op_starts.items[MIN(step->high_op + 1, ops)];
    for (uint32_t at = index->op_starts.items[MIN(step->low_op, ops)]; at < end; at++) {
        const EEntry *entry = &index->entries.items[index->roots.items[at]];
        bool is_new = (query->compares_root ? entry->timestamp : entry->changed) > search->since;
        if (!is_new && step->is_last)
            continue;
        search->places[0].leader = entry->leader;
        if (!has_fuel(search) || !enter(search, step, entry, is_new))
            return false;
    }
    return true;
}
