/* The reasons why the rules of a pass did not fire. */
#include "exec/matcher.h"

void tallies_add_reason(Tallies *tallies, uint32_t member, Outcome outcome, const char *text)
{
    assert(outcome == OUTCOME_CONDITION || outcome == OUTCOME_REFUSED);
    Arena *arena = &tallies->arena;
    ArenaMark mark = arena_mark(arena);
    const char *key = arena_printf(arena, "%u %d %s", member, outcome, text);
    uint32_t number = strmap_get(&tallies->index, str_of(key));
    if (number) {
        arena_rewind(arena, mark);
        tallies->reasons.items[number - 1].count++;
        return;
    }
    vec_push(arena->heap, &tallies->reasons, (TallyReason){member, outcome, key + strlen(key) - strlen(text), 1});
    *strmap_at(arena->heap, &tallies->index, str_of(key)) = (uint32_t)tallies->reasons.count;
}
