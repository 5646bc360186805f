/* Two rules that both apply to one term, or one that applies at two places, and whose results the pass does not bring
 * together again. */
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
    uint64_t hash, size;
    Writer result;
} Side;

typedef struct Race {
    Checker *checker;
    const Pass *pass;
    Side outer, inner; /* at the root, the outer is the earlier */
    unsigned joins;
    bool is_typed;   /* the outer operator is, so the samples of values cover whole types */
    Grade grade;     /* of the last witness */
    uint32_t gap;    /* see Conflict */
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
    side->size = graph->operator_count;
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

static Grade grade_so_far(const Race *race)
{
    return findings_grade(race->checker, rule_of(race, &race->outer), rule_of(race, &race->inner));
}

/* For what is only counted. */
static void note(const Race *race, Grade grade)
{
    if (grade < grade_so_far(race))
        findings_set_pair(race->checker,
                          (Conflict){grade, rule_of(race, &race->outer), .second = rule_of(race, &race->inner)});
}

static Values values_after(Race *race, const Witness *witness, Side *side, DType untyped)
{
    if (!sandbox_read(race->checker, witness) || (side && !finish(race, side)))
        return (Values){0};
    return values_compute(race->checker, untyped);
}

static Grade compare_values(Race *race, const Witness *witness)
{
    if (race->checker->program->dialect)
        return GRADE_APART;
    DType untyped = DTYPE_I64;
    Values term = values_after(race, witness, NULL, untyped);
    if (!term.defined && term.has_untyped_input) {
        untyped = DTYPE_BOOL;
        term = values_after(race, witness, NULL, untyped);
    }
    if (!term.are_known)
        return GRADE_APART;
    Values outer = values_after(race, witness, &race->outer, untyped);
    Values inner = values_after(race, witness, &race->inner, untyped);
    return values_compare(&term, &outer, &inner);
}

/* By how many operators the pass, left to itself, misses the smaller result. */
static uint32_t measure_gap(Race *race, const Witness *witness)
{
    Checker *checker = race->checker;
    uint64_t least = MIN(race->outer.size, race->inner.size);
    if (!sandbox_read(checker, witness) || sandbox_run(checker, &(Step){STEP_PASS, .pass = race->pass}) != RUN_DONE)
        return 0;
    return (uint32_t)(MAX(checker->graph->operator_count, least) - least);
}

static Grade grade_witness(Race *race, const Witness *witness)
{
    race->gap = 0;
    if (!finish(race, &race->outer) || !sandbox_read(race->checker, witness) || !finish(race, &race->inner))
        return GRADE_UNDECIDED;
    if (race->outer.hash == race->inner.hash)
        return GRADE_JOINS;
    Grade grade = compare_values(race, witness);
    if (grade == GRADE_EQUAL && !race->pass->once)
        race->gap = measure_gap(race, witness);
    if (!race->gap)
        return grade;
    return !race->inner.position->depth && race->outer.size > race->inner.size ? GRADE_LARGER : GRADE_MISSED;
}

/* A witness is found if it is worse than all before it. */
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
    race->grade = grade_witness(race, witness);
    if (race->grade >= GRADE_JOINS)
        note(race, race->grade);
    else if (race->grade < grade_so_far(race))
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

static const char *consequence(Grade grade)
{
    switch (grade) {
    case GRADE_WRONG: return "lead to different values";
    case GRADE_LARGER: return "the winner leads to the larger result";
    case GRADE_MISSED: return "a run misses the smaller result";
    case GRADE_EQUAL: return "lead to two forms of one value";
    case GRADE_UNDEFINED: return "differ on a term that is poison or undefined";
    default: return "lead to different results";
    }
}

static void warn(const Race *race, const Rule *a, const Rule *b, const char *if_so)
{
    Checker *checker = race->checker;
    const Rule *here = checker_owns(checker, b) ? b : a, *there = here == b ? a : b;
    if (a == b) {
        diag_warning(checker->diags, a->def.decl->span, "two matches of `%s` overlap, and %s", a->def.name.data,
                     consequence(race->grade));
        return;
    }
    diag_warning(checker->diags, here->def.decl->span, "`%s` and `%s` overlap, and %s%s", a->def.name.data,
                 b->def.name.data, consequence(race->grade), race->grade == GRADE_APART ? if_so : "");
    diag_note(checker->diags, there->def.decl->span, "`%s` is the other rule", there->def.name.data);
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
    const char *term = witness_text(witness, checker->program, &checker->arena);
    const char *names[] = {a == b ? "inner" : a->def.name.data, a == b ? "outer" : b->def.name.data};
    const char *results[] = {writer_contents(&first->result).data, writer_contents(&second->result).data};
    warn(race, a, b, if_so);
    diag_note(checker->diags, (Span){0}, "the results of the pass `%s` on %s", race->pass->def.name.data, term);
    int width = (int)MAX(strlen(names[0]), strlen(names[1]));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        diag_line(checker->diags, "%-*s first:  %s", width, names[i], results[i]);
    conflicts_suggest_mark(a, b, "narrow one rule, or add one that joins the results", checker->diags);
    const char *gist = arena_printf(&checker->arena, "%s  =>  %s  or  %s", term, results[0], results[1]);
    findings_set_pair(checker, (Conflict){race->grade, a, b, .gist = gist, .gap = race->gap,
                                          .is_note = race->is_typed && race->grade >= GRADE_MISSED});
}

/* Where one pattern lies inside the other, most rules of a library meet, and an innermost pass always takes the
 * inner first. Such a pair is followed up only if its conditions are short. */
static unsigned attempts_left(const Race *race)
{
    const uint32_t *intricacy = race->checker->intricacy;
    uint32_t size =
        intricacy[rule_of(race, &race->outer)->def.index] + intricacy[rule_of(race, &race->inner)->def.index];
    uint32_t spent = intmap_get(&race->attempts, race->inner.member);
    bool is_followed = !race->inner.position->depth || race->checker->is_thorough;
    if (size > SHORT_CONDITIONS)
        return is_followed && spent < PLAINEST_PER_PAIR ? PLAINEST_ATTEMPTS : 0;
    return spent < ATTEMPTS_PER_PAIR ? ATTEMPTS : PLAINEST_ATTEMPTS;
}

static bool is_marked(const Race *race)
{
    const Rule *outer = rule_of(race, &race->outer), *inner = rule_of(race, &race->inner);
    return checker_is_marked(race->checker, outer, inner) ||
           (!race->inner.position->depth && program_suppression(race->checker->program, outer, inner));
}

/* Whether another way of unifying is worth a look. */
static bool race_way(Race *race, const Unifier *outer, const Unifier *inner)
{
    Checker *checker = race->checker;
    bool is_meant = is_marked(race);
    unsigned attempts = attempts_left(race);
    if (is_meant || !attempts) {
        note(race, is_meant ? GRADE_MARKED : GRADE_UNEXAMINED);
        return false;
    }
    note(race, GRADE_UNDECIDED);
    Witness witness;
    race->joins = 0;
    while (grade_so_far(race) > GRADE_APART &&
           witness_search(&(Plot){{outer, inner}, 2}, attempts, rate_race, race, &checker->arena, &witness)) {
        report(race, &witness, certainty(checker, outer, inner));
        race->joins = 0;
    }
    return grade_so_far(race) > GRADE_APART;
}

static void race_at(Race *race, const Unifier *outer)
{
    Checker *checker = race->checker;
    Unifier inner = unifier_start(&checker->space, rule_of(race, &race->inner), race->inner.position->node);
    const Ir *clash[2];
    bool goes_on = grade_so_far(race) > GRADE_APART;
    while (goes_on && unifier_next(&inner))
        goes_on = facts_clash(&checker->space, 0, clash) || race_way(race, outer, &inner);
    unifier_end(&inner);
}

/* A single sweep does not come back to what it has built, so only the race for one node counts there. */
static void race_variant(Race *race, const Unifier *outer)
{
    Checker *checker = race->checker;
    Positions positions = term_positions(checker->heap, outer->term);
    const Term *root = term_find(outer->term);
    const Op *op = root->kind == TERM_NODE ? term_op(&checker->space, root) : NULL;
    race->is_typed = op && op->signature;
    for (size_t i = 0; i < (race->pass->once ? 1 : positions.count); i++) {
        race->inner.position = &positions.items[i];
        IdVec rivals = rivals_at(checker, race->pass, positions.items[i].node);
        vec_each (member, &rivals) {
            race->inner.member = *member;
            if ((i || *member > race->outer.member) &&
                checker_may_pair(checker, race->pass, race->outer.member, *member) && !checker_should_stop(checker))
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
    for (; race.outer.member < pass->members.count && !checker_should_stop(checker); race.outer.member++) {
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
