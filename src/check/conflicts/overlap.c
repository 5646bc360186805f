/* Two rules that both apply to one term, and whose results the pass does not bring together again. */
#include "check/conflicts/checker.h"
#include "check/conflicts/facts.h"
#include "graph/fingerprint.h"
#include "graph/uses.h"
#include "observe/preview.h"

enum {
    ATTEMPTS = 96,          /* on one way of unifying */
    ATTEMPTS_PER_PAIR = 96, /* beyond which each way gets only the plainest witnesses */
    PLAINEST_PER_PAIR = 12, /* for long conditions */
    ENOUGH_JOINS = 4,
    SHOWN_NODES = 48,
};

typedef struct Side {
    uint32_t member;
    const Position *position;
    uint64_t hash;
    Writer result;
} Side;

typedef struct Race {
    Checker *checker;
    const Pass *pass;
    Side outer, inner; /* at the root, the outer is the earlier */
    unsigned joins;
    IntMap attempts; /* for each inner member, against the current outer one */
} Race;

static const Rule *rule_of(const Race *race, const Side *side)
{
    return race->pass->members.items[side->member].rule;
}

/* One rule fires in the sandbox, and then the pass runs to its end. */
static bool finish(Race *race, Side *side)
{
    Checker *checker = race->checker;
    if (sandbox_try(checker, race->pass, side->member, side->position, true) != OUTCOME_READY ||
        (!race->pass->once && sandbox_run(checker, &(Step){STEP_PASS, .pass = race->pass}) != RUN_DONE))
        return false;
    Graph *graph = checker->graph;
    graph_track(graph);
    side->hash = fingerprint_graph(graph);
    side->result.length = 0;
    NodeId result = graph_region(graph, MAIN_REGION)->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++) {
        if (i > 0)
            writer_text(&side->result, ", ");
        preview_write(&side->result,
                      preview_term(&graph->arena, graph, graph_operand(graph, result, i), SHOWN_NODES, SHOWN_NODES));
    }
    return true;
}

static int rate_race(void *context, const Witness *witness)
{
    Race *race = context;
    Checker *checker = race->checker;
    ++*intmap_at(checker->heap, &race->attempts, race->inner.member);
    if (!sandbox_read(checker, witness))
        return SCORE_UNREADABLE;
    Outcome outer = sandbox_try(checker, race->pass, race->outer.member, NULL, false);
    Outcome inner = sandbox_try(checker, race->pass, race->inner.member, race->inner.position, false);
    int score = (int)(MIN(outer, OUTCOME_READY) + MIN(inner, OUTCOME_READY));
    if (score < 2 * OUTCOME_READY)
        return score;
    bool differ = finish(race, &race->outer) && sandbox_read(checker, witness) && finish(race, &race->inner) &&
                  race->outer.hash != race->inner.hash;
    if (differ)
        return SCORE_FOUND;
    return ++race->joins < ENOUGH_JOINS ? score : SCORE_HOPELESS;
}

static const char *certainty(Checker *checker, const Unifier *outer, const Unifier *inner)
{
    bool outer_asks = inner->start.facts > outer->start.facts,
         inner_asks = checker->space.facts.count > inner->start.facts;
    if (outer_asks && inner_asks)
        return " if both conditions hold";
    if (!outer_asks && !inner_asks)
        return "";
    return arena_printf(&checker->arena, " if the condition of `%s` holds",
                        (outer_asks ? outer : inner)->rule->def.name.data);
}

static void report(Race *race, const Witness *witness, const char *if_so)
{
    Checker *checker = race->checker;
    Side *first = &race->outer, *second = &race->inner;
    if (first->member >= second->member) {
        first = &race->inner;
        second = &race->outer;
    }
    const Rule *a = rule_of(race, first), *b = rule_of(race, second);
    const Rule *here = a, *there = b;
    if (checker_owns(checker, b)) {
        here = b;
        there = a;
    }
    diag_warning(checker->diags, here->def.decl->span, "`%s` and `%s` overlap, and lead to different results%s",
                 a->def.name.data, b->def.name.data, if_so);
    diag_note(checker->diags, there->def.decl->span, "`%s` is the other rule", there->def.name.data);
    diag_note(checker->diags, (Span){0}, "the results of the pass `%s` on %s", race->pass->def.name.data,
              witness_text(witness, checker->program, &checker->arena));
    int width = (int)MAX(a->def.name.length, b->def.name.length);
    diag_line(checker->diags, "%-*s first:  %s", width, a->def.name.data, writer_contents(&first->result).data);
    diag_line(checker->diags, "%-*s first:  %s", width, b->def.name.data, writer_contents(&second->result).data);
    conflicts_suggest_mark(a, b, "narrow one rule, or add one that joins the results", checker->diags);
    checker_note_pair(checker, a, b);
}

/* Where one pattern lies inside the other, most rules of a library meet, and an innermost pass always takes the
 * inner first. Such a pair is followed up only if its conditions are short. */
static unsigned attempts_left(const Race *race)
{
    const uint32_t *intricacy = race->checker->intricacy;
    uint32_t size =
        intricacy[rule_of(race, &race->outer)->def.index] + intricacy[rule_of(race, &race->inner)->def.index];
    uint32_t spent = intmap_get(&race->attempts, race->inner.member);
    if (size > SHORT_CONDITIONS)
        return !race->inner.position->depth && spent < PLAINEST_PER_PAIR ? PLAINEST_ATTEMPTS : 0;
    return spent < ATTEMPTS_PER_PAIR ? ATTEMPTS : PLAINEST_ATTEMPTS;
}

static void race_at(Race *race, const Unifier *outer)
{
    Checker *checker = race->checker;
    Unifier inner = unifier_start(&checker->space, rule_of(race, &race->inner), race->inner.position->node);
    const Ir *clash[2];
    Witness witness;
    for (unsigned attempts; (attempts = attempts_left(race)) && unifier_next(&inner);) {
        race->joins = 0;
        if (!facts_clash(&checker->space, 0, clash) &&
            witness_search(&(Plot){{outer, &inner}, 2}, attempts, rate_race, race, &checker->arena, &witness)) {
            report(race, &witness, certainty(checker, outer, &inner));
            break;
        }
    }
    unifier_end(&inner);
}

/* A single sweep does not come back to what it has built, so only the race for one node counts there. */
static void race_variant(Race *race, const Unifier *outer)
{
    Checker *checker = race->checker;
    Positions positions = term_positions(checker->heap, outer->term);
    for (size_t i = 0; i < (race->pass->once ? 1 : positions.count); i++) {
        race->inner.position = &positions.items[i];
        IdVec rivals = rivals_at(checker, race->pass, positions.items[i].node);
        vec_each (member, &rivals) {
            race->inner.member = *member;
            if ((i || *member > race->outer.member) &&
                checker_may_pair(checker, race->pass, race->outer.member, *member) &&
                (i || !program_suppression(checker->program, outer->rule, rule_of(race, &race->inner))))
                race_at(race, outer);
        }
        vec_free(checker->heap, &rivals);
    }
    vec_free(checker->heap, &positions);
}

void find_overlaps(Checker *checker, const Pass *pass)
{
    Race race = {checker, pass, .outer.result = writer_to_memory(checker->heap),
                 .inner.result = writer_to_memory(checker->heap)};
    for (; race.outer.member < pass->members.count; race.outer.member++) {
        const Rule *rule = rule_of(&race, &race.outer);
        TermMark mark = term_mark(&checker->space);
        Unifier outer = unifier_start(&checker->space, rule, term_new(&checker->space, TERM_HOLE));
        while (!checker->is_blamed[rule->def.index] && unifier_next(&outer))
            race_variant(&race, &outer);
        term_undo(&checker->space, mark);
        intmap_free(checker->heap, &race.attempts);
    }
    writer_free(&race.outer.result);
    writer_free(&race.inner.result);
}
