/* Rules that never get their turn: for each variant of the pattern another rule is sure to come first. */
#include "check/conflicts/checker.h"
#include "check/conflicts/facts.h"

enum { ATTEMPTS = 48, MAX_NAMED = 4 };

typedef struct Cover {
    uint32_t member;
    bool is_inner; /* it takes an input before the shadowed rule sees the root */
} Cover;

typedef struct Suspect {
    Checker *checker;
    const Pass *pass;
    uint32_t member;
    Cover covers[MAX_NAMED];
    uint32_t cover_count;
    const char *example;
    bool is_example_ready; /* the suspect's conditions hold there */
    /* Of the rival that is being tried. */
    uint32_t rival;
    const Position *position;
    bool is_taken;
} Suspect;

/* Looks for a witness that disproves the shadow: the rival may be refused, or fail to compute its result. */
static int rate_escape(void *context, const Witness *witness)
{
    Suspect *suspect = context;
    Checker *checker = suspect->checker;
    if (!sandbox_read(checker, witness))
        return SCORE_UNREADABLE;
    bool takes = sandbox_try(checker, suspect->pass, suspect->rival, suspect->position, false) >= OUTCOME_READY;
    Outcome own = sandbox_try(checker, suspect->pass, suspect->member, NULL, false);
    if (takes && own != OUTCOME_NO_MATCH) {
        suspect->is_taken = true;
        if (!suspect->example || (own >= OUTCOME_READY && !suspect->is_example_ready))
            suspect->example = witness_text(witness, checker->program, &checker->arena);
        suspect->is_example_ready |= own >= OUTCOME_READY;
    }
    if (own >= OUTCOME_READY && !takes)
        return SCORE_FOUND;
    return (int)MIN(own, OUTCOME_READY);
}

/* A `where` on the rival that does not also hold the suspect back. */
static bool has_own_where(const Member *rival, const Member *suspect)
{
    for (const Via *via = rival->via; via; via = via->next) {
        const Via *shared = suspect->via;
        while (shared && shared->pass != via->pass)
            shared = shared->next;
        if (via->pass->where && !shared)
            return true;
    }
    return false;
}

static bool has_where(const Pass *pass, const Member *member)
{
    return pass->where || has_own_where(member, &(Member){0});
}

/* Innermost rewriting finishes the inputs of a node first, whichever rule stands first. */
static bool goes_first(const Pass *pass, uint32_t rival, uint32_t member, const Position *position)
{
    const Member *members = pass->members.items;
    if (!position->depth)
        return rival < member && !has_own_where(&members[rival], &members[member]);
    return pass->order == ORDER_NODE_FIRST && pass->walk == WALK_FORWARD && !pass->once &&
           !has_where(pass, &members[rival]);
}

/* Where a result is what it would replace, the rule does not fire: `F(x) => F(Z)` leaves F(Z) to others. */
static bool may_change_nothing(Unifier *unifier)
{
    TermMark mark = term_mark(unifier->space);
    Term *result = term_find(unifier_result(unifier));
    bool may = result->kind == TERM_NODE && term_unify(unifier->space, result, unifier->term);
    term_undo(unifier->space, mark);
    return may;
}

static bool always_takes(Suspect *suspect, const Unifier *variant)
{
    Checker *checker = suspect->checker;
    Unifier unifier =
        unifier_start(&checker->space, suspect->pass->members.items[suspect->rival].rule, suspect->position->node);
    bool covers = false;
    while (!covers && unifier_next(&unifier))
        covers = unifier_is_general(&unifier) && facts_follow(&checker->space, unifier.start.facts) &&
                 !may_change_nothing(&unifier);
    Witness escape;
    suspect->is_taken = false;
    covers = covers &&
             !witness_search(&(Plot){{variant, &unifier}, 2}, ATTEMPTS, rate_escape, suspect, &checker->arena, &escape);
    unifier_end(&unifier);
    return covers && suspect->is_taken;
}

static void note_cover(Suspect *suspect)
{
    for (uint32_t i = 0; i < suspect->cover_count; i++)
        if (suspect->covers[i].member == suspect->rival)
            return;
    if (suspect->cover_count < MAX_NAMED)
        suspect->covers[suspect->cover_count++] = (Cover){suspect->rival, suspect->position->depth > 0};
}

static bool may_shadow(const Suspect *suspect)
{
    const Member *members = suspect->pass->members.items;
    const Rule *rival = members[suspect->rival].rule, *rule = members[suspect->member].rule;
    return rival != rule && checker_may_pair(suspect->checker, suspect->pass, suspect->rival, suspect->member) &&
           !checker_is_marked(suspect->checker, rival, rule);
}

static bool is_covered(Suspect *suspect, const Unifier *variant)
{
    Checker *checker = suspect->checker;
    Positions positions = term_positions(checker->heap, variant->term);
    bool covered = false;
    for (size_t i = 0; i < positions.count && !covered; i++) {
        suspect->position = &positions.items[i];
        IdVec rivals = rivals_at(checker, suspect->pass, positions.items[i].node);
        for (size_t j = 0; j < rivals.count && !covered; j++) {
            suspect->rival = rivals.items[j];
            covered = may_shadow(suspect) &&
                      goes_first(suspect->pass, suspect->rival, suspect->member, suspect->position) &&
                      always_takes(suspect, variant);
        }
        vec_free(checker->heap, &rivals);
    }
    if (covered)
        note_cover(suspect);
    vec_free(checker->heap, &positions);
    return covered;
}

static void report(const Suspect *suspect)
{
    Checker *checker = suspect->checker;
    const Member *members = suspect->pass->members.items;
    const Rule *rule = members[suspect->member].rule, *first = members[suspect->covers[0].member].rule;
    const char *names = "";
    for (uint32_t i = 0; i < suspect->cover_count; i++)
        names = arena_printf(&checker->arena, "%s%s`%s`", names, i ? ", " : "",
                             members[suspect->covers[i].member].rule->def.name.data);
    diag_warning(checker->diags, rule->def.decl->span, "`%s` is always shadowed by %s in the pass `%s`",
                 rule->def.name.data, names, suspect->pass->def.name.data);
    for (const Cover *cover = suspect->covers; cover < suspect->covers + suspect->cover_count; cover++) {
        const Rule *rival = members[cover->member].rule;
        diag_note(checker->diags, rival->def.decl->span,
                  cover->is_inner ? "`%s` rewrites an input before the whole can match"
                                  : "`%s` comes first, and takes the node",
                  rival->def.name.data);
    }
    diag_note(checker->diags, (Span){0}, "for example in %s", suspect->example);
    if (suspect->pass->order == ORDER_RULE_FIRST)
        diag_note(checker->diags, (Span){0},
                  "the pass is rule-first, so it still gets nodes that appear after the sweep of `%s`",
                  first->def.name.data);
    conflicts_suggest_mark(first, rule,
                           suspect->covers[0].is_inner ? "match what the other rule leaves, or use an earlier pass"
                                                       : "put the narrower rule first, or remove it",
                           checker->diags);
    const char *gist = arena_printf(&checker->arena, "for example in %s", suspect->example);
    findings_add(checker, (Conflict){GRADE_SHADOW, first, rule, .gist = gist});
    checker->is_blamed[rule->def.index] = true;
}

static void check_member(Checker *checker, const Pass *pass, uint32_t member)
{
    Suspect suspect = {checker, pass, .member = member};
    TermMark mark = term_mark(&checker->space);
    Unifier variant =
        unifier_start(&checker->space, pass->members.items[member].rule, term_new(&checker->space, TERM_HOLE));
    bool covered = true;
    while (covered && unifier_next(&variant))
        covered = is_covered(&suspect, &variant);
    term_undo(&checker->space, mark);
    if (covered && suspect.cover_count && !variant.is_cut)
        report(&suspect);
}

void find_shadows(Checker *checker, const Pass *pass)
{
    for (uint32_t member = 0; member < pass->members.count && !checker_should_stop(checker); member++)
        if (!checker->is_blamed[pass->members.items[member].rule->def.index])
            check_member(checker, pass, member);
}
