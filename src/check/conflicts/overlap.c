/* Two rules that both apply to one term, and whose results the pass does not bring together again. */
#include "check/conflicts/facts.h"
#include "check/conflicts/lab.h"
#include "graph/fingerprint.h"
#include "graph/uses.h"
#include "observe/preview.h"

enum {
    ATTEMPTS = 96,          /* on one unifier */
    ATTEMPTS_PER_PAIR = 96, /* beyond which a unifier gets only the plainest witnesses */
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
    Lab *lab;
    const Pass *pass;
    Side outer, inner; /* at the root, the outer is the earlier */
    unsigned joins;
    IntMap attempts; /* for each inner member, against the current outer one */
} Race;

static const Rule *rule_of(const Race *race, const Side *side)
{
    return race->pass->members.items[side->member].rule;
}

/* One rule fires on the bench, and then the pass runs to its end. */
static bool finish(Race *race, Side *side)
{
    Lab *lab = race->lab;
    if (bench_try(lab, race->pass, side->member, side->position, true) != OUTCOME_READY ||
        (!race->pass->once && bench_run(lab, &(Step){STEP_PASS, .pass = race->pass}) != RUN_DONE))
        return false;
    Graph *graph = lab->graph;
    graph_track(graph);
    side->hash = fingerprint_graph(graph);
    side->result.length = 0;
    NodeId result = graph_region(graph, MAIN_REGION)->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++) {
        writer_text(&side->result, i ? ", " : "");
        preview_write(&side->result,
                      preview_term(&graph->arena, graph, graph_operand(graph, result, i), SHOWN_NODES, SHOWN_NODES));
    }
    return true;
}

static int judge_race(void *context, const Witness *witness)
{
    Race *race = context;
    Lab *lab = race->lab;
    ++*intmap_at(lab->heap, &race->attempts, race->inner.member);
    if (!bench_read(lab, witness))
        return SCORE_UNREADABLE;
    Outcome outer = bench_try(lab, race->pass, race->outer.member, NULL, false);
    Outcome inner = bench_try(lab, race->pass, race->inner.member, race->inner.position, false);
    int score = (int)(MIN(outer, OUTCOME_READY) + MIN(inner, OUTCOME_READY));
    if (score < 2 * OUTCOME_READY)
        return score;
    bool differ = finish(race, &race->outer) && bench_read(lab, witness) && finish(race, &race->inner) &&
                  race->outer.hash != race->inner.hash;
    return differ ? SCORE_FOUND : ++race->joins < ENOUGH_JOINS ? score : SCORE_HOPELESS;
}

static const char *certainty(Lab *lab, const Fit *outer, const Fit *inner)
{
    bool outer_asks = inner->start.facts > outer->start.facts, inner_asks = lab->space.facts.count > inner->start.facts;
    if (outer_asks == inner_asks)
        return outer_asks ? " if both conditions hold" : "";
    return arena_printf(&lab->arena, " if the condition of `%s` holds",
                        (outer_asks ? outer : inner)->rule->def.name.data);
}

static void report(Race *race, const Witness *witness, const char *if_so)
{
    Lab *lab = race->lab;
    Side *first = race->outer.member < race->inner.member ? &race->outer : &race->inner;
    Side *second = first == &race->outer ? &race->inner : &race->outer;
    const Rule *a = rule_of(race, first), *b = rule_of(race, second);
    const Rule *here = lab_owns(lab, b) ? b : a, *there = here == b ? a : b;
    diag_warning(lab->diags, here->def.decl->span, "`%s` and `%s` overlap, and lead to different results%s",
                 a->def.name.data, b->def.name.data, if_so);
    diag_note(lab->diags, there->def.decl->span, "`%s` is the other rule", there->def.name.data);
    diag_note(lab->diags, (Span){0}, "where the pass `%s` ends on %s", race->pass->def.name.data,
              witness_text(witness, lab->program, &lab->arena));
    int width = (int)MAX(a->def.name.length, b->def.name.length);
    diag_line(lab->diags, "%-*s first:  %s", width, a->def.name.data, writer_contents(&first->result).data);
    diag_line(lab->diags, "%-*s first:  %s", width, b->def.name.data, writer_contents(&second->result).data);
    conflicts_suggest_mark(a, b, "narrow one rule, or add one that joins the results", lab->diags);
    lab_note_pair(lab, a, b);
}

/* Where one pattern lies inside the other, most rules of a library meet, and an innermost pass always takes the
 * inner first. Such a pair is followed up only if its conditions are short. */
static unsigned attempts_left(const Race *race)
{
    const uint32_t *intricacy = race->lab->intricacy;
    uint32_t size =
        intricacy[rule_of(race, &race->outer)->def.index] + intricacy[rule_of(race, &race->inner)->def.index];
    uint32_t spent = intmap_get(&race->attempts, race->inner.member);
    if (size > SHORT_CONDITIONS)
        return !race->inner.position->depth && spent < PLAINEST_PER_PAIR ? PLAINEST_ATTEMPTS : 0;
    return spent < ATTEMPTS_PER_PAIR ? ATTEMPTS : PLAINEST_ATTEMPTS;
}

static void race_at(Race *race, const Fit *outer)
{
    Lab *lab = race->lab;
    Fit inner = fit_start(&lab->space, rule_of(race, &race->inner), race->inner.position->node);
    const Expr *clash[2];
    Witness witness;
    for (unsigned attempts; (attempts = attempts_left(race)) && fit_next(&inner);) {
        race->joins = 0;
        if (!facts_clash(&lab->space, 0, clash) &&
            witness_search(&(Plot){{outer, &inner}, 2}, attempts, judge_race, race, &lab->arena, &witness)) {
            report(race, &witness, certainty(lab, outer, &inner));
            break;
        }
    }
    fit_end(&inner);
}

/* A single sweep does not come back to what it has built, so only the race for one node counts there. */
static void race_variant(Race *race, const Fit *outer)
{
    Lab *lab = race->lab;
    Positions positions = term_positions(lab->heap, outer->term);
    for (size_t i = 0; i < (race->pass->once ? 1 : positions.count); i++) {
        race->inner.position = &positions.items[i];
        IdVec rivals = rivals_at(lab, race->pass, positions.items[i].node);
        vec_each (member, &rivals) {
            race->inner.member = *member;
            if ((i || *member > race->outer.member) && lab_may_pair(lab, race->pass, race->outer.member, *member) &&
                (i || !program_suppression(lab->program, outer->rule, rule_of(race, &race->inner))))
                race_at(race, outer);
        }
        vec_free(lab->heap, &rivals);
    }
    vec_free(lab->heap, &positions);
}

void find_overlaps(Lab *lab, const Pass *pass)
{
    Race race = {lab, pass, .outer.result = writer_to_memory(lab->heap), .inner.result = writer_to_memory(lab->heap)};
    for (; race.outer.member < pass->members.count; race.outer.member++) {
        const Rule *rule = rule_of(&race, &race.outer);
        TermMark mark = term_mark(&lab->space);
        Fit outer = fit_start(&lab->space, rule, term_new(&lab->space, TERM_HOLE));
        while (!lab->is_blamed[rule->def.index] && fit_next(&outer))
            race_variant(&race, &outer);
        term_undo(&lab->space, mark);
        intmap_free(lab->heap, &race.attempts);
    }
    writer_free(&race.outer.result);
    writer_free(&race.inner.result);
}
