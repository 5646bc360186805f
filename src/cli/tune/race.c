#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "cli/tune/tuner.h"
#include "os/clock.h"

/* A model that looks faster, but not yet beyond doubt, is timed so many times as long as another. */
#define PATIENCE 4

/* One run */

static Str last_line(Str text)
{
    while (text.length && isspace((unsigned char)text.data[text.length - 1]))
        text.length--;
    size_t start = text.length;
    while (start && text.data[start - 1] != '\n')
        start--;
    return (Str){text.data + start, text.length - start};
}

/* The line is followed by space or by a NUL. */
static bool read_number(Str line, double *number)
{
    char *end;
    *number = strtod(line.data, &end);
    return line.length && end == line.data + line.length;
}

static bool time_command(Tuner *tuner, const Candidate *candidate, double *time, Diags *diags)
{
    double start = os_clock();
    OracleAnswer answer = oracle_ask(tuner->oracle, candidate->model.path);
    *time = os_clock() - start;
    Str line = last_line(tuner->oracle->said);
    Span place = SPAN_OF_FILE(candidate->model.label);
    if (answer == ORACLE_BAD)
        diag_error(diags, place, "the command of `--measure` fails on it%s%.*s", line.length ? ": " : "",
                   STR_ARG(line));
    if (answer != ORACLE_GOOD || !tuner->reads_number)
        return answer == ORACLE_GOOD;
    if (read_number(line, time) && isfinite(*time) && *time > 0)
        return true;
    diag_error(diags, place, "the command of `--measure` must end by printing a number above 0, not `%.*s`",
               STR_ARG(line));
    return false;
}

static bool time_once(Tuner *tuner, const Candidate *candidate, double *time, Diags *diags)
{
    assert(!candidate->rejection);
    if (tuner->oracle)
        return time_command(tuner, candidate, time, diags);
    return runtime_time(tuner->harness.runtime, candidate->model.path, candidate->model.label, time, diags);
}

bool race_time_original(Tuner *tuner, double *time)
{
    const Candidate *original = tuner->candidates.items[0];
    if (!time_once(tuner, original, time, tuner->cli->diags))
        return false;
    tuner->reads_number = tuner->oracle && read_number(last_line(tuner->oracle->said), time);
    return time_once(tuner, original, time, tuner->cli->diags);
}

/* Pairs of runs */

/* If the challenger fails, that rejects it. */
static bool time_side(Tuner *tuner, Race *race, size_t side, double *time)
{
    Cli *cli = tuner->cli;
    if (side == 1)
        return time_once(tuner, race->holder, time, cli->diags);
    Heap *heap = heap_child(&cli->heap);
    Diags *diags = diag_new(heap);
    bool is_timed = time_once(tuner, race->challenger, time, diags);
    if (!is_timed && !cli->diags->errors && candidate_reject(tuner, race->challenger, diags))
        race->end = RACE_REJECTED;
    heap_close(heap);
    return is_timed;
}

static RaceEnd end_of(Ratio ratio)
{
    if (ratio.high < 1 && ratio.estimate < WORTHWHILE_RATIO)
        return RACE_FASTER;
    return ratio.low > 1 && ratio.estimate > 1 / WORTHWHILE_RATIO ? RACE_SLOWER : RACE_TIED;
}

/* The two take turns to go first, so that neither a drift nor a warm cache favours one. The number of pairs doubles
 * until the result is clear. `first` is the side that is loaded first. */
static bool run_heat(Tuner *tuner, Race *race, size_t first)
{
    double times[2][RATIO_MAX_PAIRS];
    if (!time_side(tuner, race, first, times[0]) || !time_side(tuner, race, 1 - first, times[0]))
        return false;
    const char *what =
        arena_printf(&tuner->cli->arena, "timing %zu against %zu", race->challenger->number, race->holder->number);
    double start = os_clock();
    size_t count = 0;
    for (size_t goal = RATIO_MIN_PAIRS; goal <= RATIO_MAX_PAIRS; goal *= 2) {
        for (; count < goal; count++) {
            report_progress(tuner, count, goal, what);
            for (size_t turn = 0; turn < 2; turn++)
                if (!time_side(tuner, race, (count + turn) % 2, &times[(count + turn) % 2][count]))
                    return false;
        }
        race->ratio = ratio_of_pairs(&tuner->cli->heap, times[0], times[1], count);
        race->end = end_of(race->ratio);
        double allowed = race->ratio.estimate < WORTHWHILE_RATIO ? PATIENCE * tuner->seconds : tuner->seconds;
        if (race->end != RACE_TIED || race->ratio.low >= WORTHWHILE_RATIO || 2 * (os_clock() - start) > allowed)
            break;
    }
    for (size_t side = 0; side < 2; side++)
        race->times[side] = ratio_median(times[side], count);
    return true;
}

static bool run_and_unload(Tuner *tuner, Race *race, size_t first)
{
    bool is_done = run_heat(tuner, race, first);
    harness_unload(&tuner->harness, race->challenger->model);
    harness_unload(&tuner->harness, race->holder->model);
    return is_done || race->end == RACE_REJECTED;
}

/* Where a model comes to lie in memory can make a difference that no number of pairs evens out. So a win must be
 * repeated after both have been loaded anew. The second result is also free of the luck that got it that far. */
bool race_run(Tuner *tuner, Race *race)
{
    assert(race->challenger != race->holder);
    race->end = RACE_TIED;
    return run_and_unload(tuner, race, 0) && (race->end != RACE_FASTER || run_and_unload(tuner, race, 1));
}
