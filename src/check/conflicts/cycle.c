/* Rules that never settle. Each rule's own pattern is a witness, and so is each narrower one from which results lead,
 * rule by rule, back to it. */
#include <math.h>

#include "check/conflicts/checker.h"
#include "check/conflicts/facts.h"
#include "check/conflicts/hints.h"
#include "check/loops/loop.h"

enum {
    ATTEMPTS_ALONE = 6, /* on a rule's own pattern */
    ATTEMPTS_AROUND = 32,
    ATTEMPTS_PER_RULE = 64,
    PLAINEST_PER_RULE = 6, /* for long conditions */
    SWEEPS_PER_RULE = 3,   /* over the ends of the integer types */
    LONGEST = 5,           /* rules in a cycle that narrowing looks for */
    MAX_LINKS = 4096,      /* that it follows from all rules together, */
    MIN_LINKS = 16,        /* and at least from each */
    PATIENCE = 4000,       /* steps, before growth is believed */
};

typedef struct Hunt {
    Checker *checker;
    const Step *step;
    const Passes *passes;
    Vec(const Rule *) rules; /* of those passes */
    IntMap places;           /* from a rule's index to its place in `rules`, counted from 1 */
    Plot plot;
    unsigned attempts, links, sweeps; /* that are left for the first rule */
    Loop loop;
} Hunt;

static bool has_conditions(const Loop *loop)
{
    vec_each (rule, &loop->rules)
        if ((*rule)->def.ir && ir_count((*rule)->def.ir->clauses, IR_LET) < (*rule)->def.ir->clauses.count)
            return true;
    return false;
}

/* A condition with a large number in it may be the bound of a count that has not got there yet. */
static bool may_be_bounded(Checker *checker, const Loop *loop)
{
    Hints hints = {0};
    vec_each (rule, &loop->rules)
        if ((*rule)->def.decl)
            hints_add(checker->heap, &hints, *rule);
    bool is_large = false;
    vec_each (value, &hints.values)
        is_large |= val_is_number(*value) && fabs(val_real(*value)) * LONGEST * 2 >= PATIENCE;
    hints_free(checker->heap, &hints);
    return is_large;
}

static bool is_endless(Checker *checker, const Loop *loop)
{
    if (loop->kind == LOOP_GROWTH)
        return !may_be_bounded(checker, loop);
    return loop->kind == LOOP_CYCLE || (loop->kind == LOOP_DRIFT && !has_conditions(loop));
}

static int rate_run(void *context, const Witness *witness)
{
    Hunt *hunt = context;
    Checker *checker = hunt->checker;
    hunt->attempts -= hunt->attempts > 0;
    if (!sandbox_read(checker, witness))
        return SCORE_UNREADABLE;
    RunEnd end = sandbox_run(checker, hunt->step);
    int score = 0;
    for (uint32_t i = 0; i < hunt->plot.count; i++)
        score += checker->counts[hunt->plot.unifiers[i]->rule->def.index].fired > 0;
    if (end != RUN_UNSETTLED)
        return score;
    Replay replay = sandbox_replay(checker);
    hunt->loop = loop_find(&replay, PATIENCE, &checker->arena);
    return is_endless(checker, &hunt->loop) ? SCORE_FOUND : score;
}

static const char *what_happens(const Loop *loop)
{
    static const char *const OF_ONE[] = {[LOOP_CYCLE] = "undoes its own work",
                                         [LOOP_GROWTH] = "grows a term without end",
                                         [LOOP_DRIFT] = "changes a term without end"};
    static const char *const OF_MANY[] = {[LOOP_CYCLE] = "undo each other",
                                          [LOOP_GROWTH] = "grow a term without end",
                                          [LOOP_DRIFT] = "change a term without end"};
    assert(loop->kind != LOOP_NONE);
    return loop->rules.count == 1 ? OF_ONE[loop->kind] : OF_MANY[loop->kind];
}

static const char *proviso(const Loop *loop)
{
    if (!has_conditions(loop))
        return "";
    return loop->rules.count == 1 ? ", if its condition holds" : ", if their conditions hold";
}

/* The rules of a loop are left out from then on, so that it is reported once and hides no other. */
static void report(Hunt *hunt, const Witness *witness)
{
    Checker *checker = hunt->checker;
    const Loop *loop = &hunt->loop;
    const Rule *here = hunt->plot.unifiers[0]->rule;
    vec_each (rule, &loop->rules)
        if (checker_owns(checker, *rule) || (!checker_owns(checker, here) && (*rule)->def.decl))
            here = *rule;
    vec_each (rule, &loop->rules)
        checker->is_blamed[(*rule)->def.index] = true;
    checker->settings->disabled[here->def.id] = true;
    diag_warning(checker->diags, here->def.decl->span, "%s %s %s%s", loop_names(loop, &checker->arena),
                 what_happens(loop), loop_whereabouts(loop, &checker->arena), proviso(loop));
    if (hunt->step->kind == STEP_REPEAT)
        diag_note(checker->diags, hunt->step->decl->span, "this is the `repeat`");
    const char *gist = arena_printf(&checker->arena, "a run on %s never ends",
                                    witness_text(witness, checker->program, &checker->arena));
    diag_note(checker->diags, (Span){0}, "%s", gist);
    loop_add_notes(loop, here, checker->diags);
    findings_add(checker, (Conflict){GRADE_LOOP, loop->rules.items[0], here, .gist = gist});
}

/* Where a number wraps, it may come back as it was: the least integer is its own negation. */
static bool loops_at_an_end(Hunt *hunt, Witness *witness)
{
    if (!hunt->sweeps)
        return false;
    hunt->sweeps--;
    unsigned attempts = hunt->attempts;
    bool loops = witness_search_ends(&hunt->plot, rate_run, hunt, &hunt->checker->arena, witness);
    hunt->attempts = attempts;
    return loops;
}

static bool try_plot(Hunt *hunt, unsigned attempts)
{
    Witness witness;
    const Ir *clash[2];
    uint32_t size = 0;
    for (uint32_t i = 0; i < MAX(hunt->plot.count, 2) - 1; i++)
        size += hunt->checker->intricacy[hunt->plot.unifiers[i]->rule->def.index];
    if (size > SHORT_CONDITIONS)
        attempts = PLAINEST_ATTEMPTS;
    bool loops = !facts_clash(&hunt->checker->space, 0, clash) &&
                 (witness_search(&hunt->plot, MAX(MIN(attempts, hunt->attempts), 1), rate_run, hunt,
                                 &hunt->checker->arena, &witness) ||
                  loops_at_an_end(hunt, &witness));
    if (loops)
        report(hunt, &witness);
    return loops;
}

static bool follow(Hunt *hunt, Unifier *last);

/* Unifies a rule with a part of the last result. The first rule closes the cycle. */
static bool link(Hunt *hunt, const Rule *rule, Term *part)
{
    Unifier unifier = unifier_start(&hunt->checker->space, rule, part);
    bool closes = rule == hunt->plot.unifiers[0]->rule, loops = false;
    size_t place = hunt->plot.count++;
    hunt->plot.unifiers[place] = &unifier;
    while (!loops && hunt->links && hunt->attempts && unifier_next(&unifier)) {
        hunt->links--;
        loops = closes ? try_plot(hunt, ATTEMPTS_AROUND) : follow(hunt, &unifier);
    }
    hunt->plot.unifiers[place] = NULL;
    hunt->plot.count--;
    unifier_end(&unifier);
    return loops;
}

static bool is_in_plot(const Plot *plot, const Rule *rule)
{
    for (uint32_t i = 0; i < plot->count; i++)
        if (plot->unifiers[i]->rule == rule)
            return true;
    return false;
}

/* The places in `rules` of those that may match the term, in rising order. The caller frees the list. */
static IdVec rules_at(Hunt *hunt, Term *term)
{
    IdVec places = {0};
    vec_each (pass, hunt->passes) {
        IdVec members = rivals_at(hunt->checker, *pass, term);
        vec_each (member, &members)
            vec_push(hunt->checker->heap, &places,
                     intmap_get(&hunt->places, (*pass)->members.items[*member].rule->def.index) - 1);
        vec_free(hunt->checker->heap, &members);
    }
    rivals_sort(&places);
    return places;
}

static bool link_others(Hunt *hunt, Term *part)
{
    IdVec places = rules_at(hunt, part);
    bool loops = false;
    for (size_t i = 0; i < places.count && !loops && hunt->links; i++) {
        const Rule *rule = hunt->rules.items[places.items[i]];
        loops = !is_in_plot(&hunt->plot, rule) && link(hunt, rule, part);
    }
    vec_free(hunt->checker->heap, &places);
    return loops;
}

static bool follow(Hunt *hunt, Unifier *last)
{
    Positions parts = term_positions(hunt->checker->heap, unifier_result(last));
    bool loops = false;
    if (parts.items[0].node->kind != TERM_NODE || parts.items[0].node->age < last->start.age)
        parts.count = 0; /* the rule builds nothing */
    vec_each (part, &parts)
        loops = loops || link(hunt, hunt->plot.unifiers[0]->rule, part->node);
    vec_each (part, &parts)
        loops = loops || (hunt->plot.count < LONGEST && link_others(hunt, part->node));
    vec_free(hunt->checker->heap, &parts);
    return loops;
}

/* Whether no rule but `allowed`, at its root, may match in the term. A hole from `age` on stands for what is computed.
 */
static bool is_inert(Hunt *hunt, Term *term, const Rule *allowed, uint32_t age)
{
    term = term_find(term);
    if (term->kind != TERM_NODE)
        return term->kind != TERM_HOLE || term->age < age;
    IdVec places = rules_at(hunt, term);
    bool inert = true;
    vec_each (place, &places)
        inert &= hunt->rules.items[*place] == allowed;
    vec_free(hunt->checker->heap, &places);
    for (uint32_t i = 0; inert && i < term->count; i++)
        inert = is_inert(hunt, term->items[i], NULL, age);
    return inert;
}

/* Whether a run on the rule's pattern is over after one rewrite. Running it would cost as much as there are rules. */
static bool ends_at_once(Hunt *hunt, Unifier *unifier)
{
    uint32_t age = unifier->space->age;
    return unifier->root_count == 1 && is_inert(hunt, unifier->term, unifier->rule, age) &&
           is_inert(hunt, unifier_result(unifier), NULL, age);
}

static void hunt_from(Hunt *hunt, const Rule *rule)
{
    TermSpace *space = &hunt->checker->space;
    TermMark mark = term_mark(space);
    Unifier unifier = unifier_start(space, rule, term_new(space, TERM_HOLE));
    hunt->plot = (Plot){{&unifier}, 1};
    hunt->attempts =
        hunt->checker->intricacy[rule->def.index] > SHORT_CONDITIONS ? PLAINEST_PER_RULE : ATTEMPTS_PER_RULE;
    hunt->sweeps = SWEEPS_PER_RULE;
    hunt->links = MAX(MAX_LINKS / hunt->rules.count, MIN_LINKS);
    while (!hunt->checker->is_blamed[rule->def.index] &&
           (hunt->attempts || !hunt->checker->intricacy[rule->def.index]) && unifier_next(&unifier))
        if (!ends_at_once(hunt, &unifier) && !try_plot(hunt, ATTEMPTS_ALONE))
            follow(hunt, &unifier);
    hunt->plot.count = 0;
    term_undo(space, mark);
}

void find_cycles(Checker *checker, const Step *step, const Passes *passes)
{
    Hunt hunt = {checker, step, .passes = passes};
    bool has_own = false;
    vec_each (pass, passes) {
        vec_each (member, &(*pass)->members) {
            if (intmap_get(&hunt.places, member->rule->def.index))
                continue;
            vec_push(checker->heap, &hunt.rules, member->rule);
            *intmap_at(checker->heap, &hunt.places, member->rule->def.index) = (uint32_t)hunt.rules.count;
            has_own |= checker_owns(checker, member->rule);
        }
    }
    vec_each (rule, &hunt.rules)
        if ((*rule)->def.decl && (!has_own || checker_owns(checker, *rule)) && !checker_should_stop(checker))
            hunt_from(&hunt, *rule);
    vec_free(checker->heap, &hunt.rules);
    intmap_free(checker->heap, &hunt.places);
}
