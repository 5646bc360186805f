/* The reasons why the rules of a pass did not fire. */
#include "exec/matcher.h"

void totals_add_reason(PassTotals *totals, uint32_t member, Outcome outcome, const char *text)
{
    assert(outcome == OUTCOME_CONDITION || outcome == OUTCOME_REFUSED);
    Arena *arena = &totals->arena;
    ArenaMark mark = arena_mark(arena);
    const char *key = arena_printf(arena, "%u %d %s", member, outcome, text);
    uint32_t number = strmap_get(&totals->index, str_of(key));
    if (number) {
        arena_rewind(arena, mark);
        totals->reasons.items[number - 1].count++;
        return;
    }
    vec_push(arena->heap, &totals->reasons, (MissReason){member, outcome, key + strlen(key) - strlen(text), 1});
    *strmap_at(arena->heap, &totals->index, str_of(key)) = (uint32_t)totals->reasons.count;
}
