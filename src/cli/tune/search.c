#include "cli/tune/tuner.h"
#include "formats/text/text.h"

/* Beyond these, only one option is changed at a time. */
enum { MAX_COMBINATIONS = 256, MAX_CANDIDATES = 64 };

/* An option that is marked. Its first value is its default, which needs no assignment. */
typedef struct Axis {
    Paths assignments;
} Axis;

typedef struct Search {
    Tuner *tuner;
    Vec(Axis) axes;
    size_t *best_point; /* a value of each axis */
    Candidate *best;    /* of what the rules give; NULL while none is usable */
    size_t kept;        /* so many candidates, the first ones, keep their files to the end */
    StrMap tried;       /* by label */
} Search;

static void find_axes(Search *search, const rg_settings *given)
{
    Cli *cli = search->tuner->cli;
    const Program *program = search->tuner->rules->program;
    vec_each (entry, &program->options) {
        const Option *option = *entry;
        if (option->choices.kind != VAL_LIST || given->settings->is_set[option->def.index])
            continue;
        Axis axis = {0};
        vec_push(&cli->heap, &axis.assignments, NULL);
        for (size_t i = 0; i < option->choices.count; i++) {
            if (val_identical(option->choices.items[i], option->initial))
                continue;
            Writer text = writer_to_memory(&cli->heap);
            writer_printf(&text, "%s=", option->def.name.data);
            text_write_value(NULL, &program->ops, &text, option->choices.items[i]);
            vec_push(&cli->heap, &axis.assignments, writer_contents(&text).data);
        }
        vec_push(&cli->heap, &search->axes, axis);
    }
    search->best_point = heap_new(&cli->heap, size_t, search->axes.count);
}

/* Races */

/* Each pair races only once. The result lasts until the next race. */
static const Race *race_between(Tuner *tuner, Candidate *challenger, Candidate *holder)
{
    vec_each (race, &tuner->races)
        if (race->challenger == challenger && race->holder == holder)
            return race;
    Race race = {.challenger = challenger, holder};
    if (!race_run(tuner, &race))
        return NULL;
    report_row(tuner, challenger, &race);
    vec_push(&tuner->cli->heap, &tuner->races, race);
    return &vec_last(&tuner->races);
}

/* The challenger takes the holder's place if it is faster, or if there is no holder. It may be NULL. */
static bool challenge(Tuner *tuner, Candidate *challenger, Candidate **holder)
{
    if (!challenger || challenger->rejection || challenger == *holder)
        return true;
    const Race *race = *holder ? race_between(tuner, challenger, *holder) : NULL;
    if (*holder && !race)
        return false;
    if (!race || race->end == RACE_FASTER)
        *holder = challenger;
    return true;
}

/* Points */

static Candidate *make(Tuner *tuner, CandidateConfig config, const char *label)
{
    size_t count = tuner->candidates.count;
    Candidate *candidate = candidate_make(tuner, config, label);
    if (candidate && candidate->number == count && candidate->rejection) {
        report_row(tuner, candidate, NULL);
        candidate_remove_files(candidate);
    }
    return candidate;
}

static CandidateConfig config_at(const Search *search, const size_t *point, const char **label)
{
    Heap *heap = &search->tuner->cli->heap;
    CandidateConfig config = {search->tuner->rules, .takes_flags = true};
    Writer text = writer_to_memory(heap);
    for (size_t i = 0; i < search->axes.count; i++) {
        const char *assignment = search->axes.items[i].assignments.items[point[i]];
        if (!assignment)
            continue;
        vec_push(heap, &config.assignments, assignment);
        writer_printf(&text, "%s%s", text.length ? " " : "", assignment);
    }
    *label = text.length ? writer_contents(&text).data : "the rules as they are";
    return config;
}

/* A model that has been seen before has had its race. */
static bool try_point(Search *search, const size_t *point)
{
    Tuner *tuner = search->tuner;
    const char *label;
    CandidateConfig config = config_at(search, point, &label);
    uint32_t *is_tried = strmap_at(&tuner->cli->heap, &search->tried, str_of(label));
    if (*is_tried)
        return true;
    *is_tried = true;
    size_t count = tuner->candidates.count;
    Candidate *candidate = make(tuner, config, label), *before = search->best;
    if (!candidate || candidate->rejection || (candidate->number < count && before))
        return candidate != NULL;
    if (!before && candidate->number && !race_between(tuner, candidate, tuner->candidates.items[0]))
        return false;
    if (!challenge(tuner, candidate, &search->best))
        return false;
    Candidate *loser = candidate;
    if (search->best == candidate) {
        memcpy(search->best_point, point, search->axes.count * sizeof *point);
        loser = before;
    }
    if (loser && loser->number >= search->kept)
        candidate_remove_files(loser);
    return true;
}

/* Changes one option of the best choice at a time, until that gains nothing. */
static bool descend(Search *search, size_t *point)
{
    size_t count = search->axes.count;
    const Candidate *before;
    do {
        before = search->best;
        for (size_t axis = 0; axis < count; axis++) {
            for (size_t value = 0; value < search->axes.items[axis].assignments.count; value++) {
                report_progress(search->tuner, axis, count, "trying each option");
                memcpy(point, search->best_point, count * sizeof *point);
                point[axis] = value;
                if (!try_point(search, point))
                    return false;
            }
        }
    } while (search->best != before);
    return true;
}

/* Some options pay only together. */
static bool try_combinations(Search *search, size_t *point)
{
    Tuner *tuner = search->tuner;
    size_t total = 1;
    vec_each (axis, &search->axes)
        total = MIN(total * axis->assignments.count, MAX_COMBINATIONS + 1);
    for (size_t number = 0; number < total; number++) {
        tuner->is_partial = total > MAX_COMBINATIONS || tuner->candidates.count > search->kept + MAX_CANDIDATES;
        if (tuner->is_partial)
            break;
        report_progress(tuner, number, total, "trying combinations");
        for (size_t axis = 0, rest = number; axis < search->axes.count; axis++) {
            point[axis] = rest % search->axes.items[axis].assignments.count;
            rest /= search->axes.items[axis].assignments.count;
        }
        if (!try_point(search, point))
            return false;
    }
    return true;
}

/* The whole search */

/* `*plain` stays NULL for a graph that the default pipeline is not for. */
static bool make_plain(Tuner *tuner, Candidate **plain)
{
    Cli *cli = tuner->cli;
    if (tuner->input->graph->dialect != tuner->rules->program->dialects[0])
        return true;
    const rg_rules *rules = cli_builtin_rules(cli, ENGINE_DEFAULT_RULES);
    if (rules)
        *plain = make(tuner, (CandidateConfig){.rules = rules}, "the default pipeline");
    return *plain != NULL;
}

/* Between two that have both beaten the original there is nothing to be careful of, so the estimate is enough. */
static bool run_final(Tuner *tuner, Candidate *best, Candidate **winner)
{
    Candidate *original = tuner->candidates.items[0];
    if (!challenge(tuner, best, winner))
        return false;
    if (!best || best->rejection || best == *winner || best == original || *winner == original ||
        race_between(tuner, best, *winner)->ratio.estimate >= WORTHWHILE_RATIO)
        return true;
    const Race *race = race_between(tuner, best, original);
    if (race && race->end == RACE_FASTER)
        *winner = best;
    return race != NULL;
}

/* Of two that are equally fast, the one that changes less stays. */
bool search_fastest(Tuner *tuner, const rg_settings *given, const Race **race)
{
    Candidate *original = tuner->candidates.items[0], *plain = NULL, *winner = original;
    if (!make_plain(tuner, &plain) || !challenge(tuner, plain, &winner))
        return false;
    Search search = {tuner, .kept = tuner->candidates.count};
    find_axes(&search, given);
    size_t *point = heap_new(&tuner->cli->heap, size_t, search.axes.count);
    if (!try_point(&search, point) || !descend(&search, point) || !try_combinations(&search, point) ||
        !run_final(tuner, search.best, &winner))
        return false;
    *race = NULL;
    if (winner == original)
        return true;
    const Race *last = race_between(tuner, winner, original);
    if (last && last->end != RACE_REJECTED && last->ratio.estimate < 1)
        *race = last;
    return last != NULL;
}
