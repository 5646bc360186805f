/* The table grows by a row after each race, so its columns have fixed widths. */
#include "base/printable.h"
#include "cli/tune/tuner.h"
#include "os/process.h"

#define ROW "%2s  %9s  %7s  %5s  %-12s  %-9s  %s"

static const char *time_text(const Tuner *tuner, double time)
{
    Arena *arena = &tuner->cli->arena;
    if (tuner->reads_number)
        return arena_printf(arena, "%.4g", time);
    if (time >= 1)
        return arena_printf(arena, "%.2f s", time);
    return time >= 1e-4 ? arena_printf(arena, "%.3g ms", time * 1e3) : arena_printf(arena, "%.3g us", time * 1e6);
}

static Writer *clear_line(Tuner *tuner)
{
    progress_erase(&tuner->progress);
    writer_flush(&tuner->cli->err);
    return &tuner->cli->out;
}

void report_progress(Tuner *tuner, size_t done, size_t total, const char *what)
{
    Progress *progress = &tuner->progress;
    bool is_shown = progress->is_shown;
    *progress = progress_start(&tuner->cli->err, total); /* anew each time: the steps are too uneven for an estimate */
    progress->is_shown = is_shown;
    progress_draw(progress, done, 0, what);
    writer_flush(&tuner->cli->err);
}

void report_start(Tuner *tuner, double time)
{
    Cli *cli = tuner->cli;
    Writer *out = clear_line(tuner);
    const char *threads = cli_value(cli, "threads");
    harness_write_feeds(cli, &tuner->harness, out);
    if (tuner->oracle)
        printable_line(out, "measured by %s", tuner->reads_number ? "what the command prints" : "timing the command");
    else if (threads)
        printable_line(out, "measured with ONNX Runtime %s, --threads %s", tuner->harness.runtime->version, threads);
    else
        printable_line(out, "measured with ONNX Runtime %s, on all cores", tuner->harness.runtime->version);
    if (!tuner->checks_results)
        writer_text(out, "the results are not checked\n");
    writer_char(out, '\n');
    printable_line(out, ROW, "#", "time", "against", "ratio", "range", "result", "model");
    printable_line(out, ROW, "0", time_text(tuner, time), "", "", "", "", "the original");
    writer_flush(out);
}

void report_row(Tuner *tuner, const Candidate *candidate, const Race *race)
{
    static const char *const RESULTS[] = {[RACE_FASTER] = "faster", [RACE_TIED] = "no gain", [RACE_SLOWER] = "slower"};
    Arena *arena = &tuner->cli->arena;
    Writer *out = clear_line(tuner);
    const char *number = arena_printf(arena, "%zu", candidate->number), *label = candidate->model.label;
    if (candidate->rejection) {
        printable_line(out, ROW, number, "", "", "", "", candidate->changes_results ? "differs" : "fails", label);
        printable_line(out, "    %s", candidate->rejection);
    } else {
        assert(race && race->end != RACE_REJECTED);
        printable_line(
            out, ROW, number, time_text(tuner, race->times[0]), arena_printf(arena, "%zu", race->holder->number),
            arena_printf(arena, "%.3f", race->ratio.estimate),
            arena_printf(arena, "%.2f to %.2f", race->ratio.low, race->ratio.high), RESULTS[race->end], label);
    }
    writer_flush(out);
}

/* The command that repeats the result */

static void write_word(Writer *out, const char *word)
{
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    bool needs_quotes = !*word || word[strspn(word, PLAIN)];
    const char quote[] = {OS_SHELL.plain_quote, '\0'};
    writer_printf(out, " %s", needs_quotes ? quote : "");
    for (size_t length; *word; word += length + (word[length] != 0)) {
        length = strcspn(word, quote);
        printable_write(out, (Str){word, length});
        if (word[length])
            writer_text(out, OS_SHELL.quoted_plain_quote);
    }
    if (needs_quotes)
        writer_text(out, quote);
}

static void write_given_flags(Cli *cli)
{
    if (!cli_value(cli, "rules"))
        writer_text(&cli->out, " -r " ENGINE_RUNTIME_RULES);
    vec_each (argument, &cli->arguments) {
        const Flag *flag = argument->flag;
        if (flag->is_setting)
            writer_printf(&cli->out, " --%s", flag->name);
        else if (flag->letter == 'r' || flag->letter == 'I')
            writer_printf(&cli->out, " -%c", flag->letter);
        else
            continue;
        if (flag->value)
            write_word(&cli->out, argument->value);
    }
}

static void write_command(Tuner *tuner, const CandidateConfig *config)
{
    Cli *cli = tuner->cli;
    const char *input = tuner->input->source.path, *output = cli_value(cli, "output");
    writer_text(&cli->out, "  regraft run");
    if (config->takes_flags)
        write_given_flags(cli);
    vec_each (assignment, &config->assignments) {
        writer_text(&cli->out, " --set");
        write_word(&cli->out, *assignment);
    }
    write_word(&cli->out, arena_printf(&cli->arena, "%s%s", *input == '-' ? "./" : "", input));
    writer_text(&cli->out, " -o");
    write_word(&cli->out, output ? output : arena_printf(&cli->arena, "tuned%s", tuner->input->format->extension));
    writer_char(&cli->out, '\n');
}

void report_end(Tuner *tuner, const Race *race)
{
    Writer *out = clear_line(tuner);
    writer_char(out, '\n');
    if (tuner->repeats)
        writer_printf(out, "skipped: %zu choice%s that gave one of these models again\n", tuner->repeats,
                      plural_s(tuner->repeats));
    if (tuner->is_partial)
        writer_text(out, "not every combination was tried; `--set` fixes an option, which leaves fewer\n");
    bool any_differs = false;
    vec_each (candidate, &tuner->candidates)
        any_differs |= (*candidate)->changes_results;
    if (any_differs)
        writer_printf(out, "a model differs if it is beyond %s\n",
                      mismatch_tolerance_text(&tuner->cli->arena, tuner->harness.tolerance));
    if (!race) {
        writer_text(out, "nothing is faster than the original, so keep that\n");
        return;
    }
    writer_printf(out, "model %zu is the fastest, at %.2f of the original's time. This makes it:\n",
                  race->challenger->number, race->ratio.estimate);
    write_command(tuner, &race->challenger->config);
}
