#include "cli/results.h"

#include <inttypes.h>

#include "base/printable.h"
#include "batch/report.h"

enum { MAX_NAMES = 20 }; /* of rules that never fired, unless the status was asked for */

static bool open_report(Results *results, const char *path, const Task *first)
{
    Cli *cli = results->cli;
    results->report = &cli->out;
    if (strcmp(path, "-") == 0)
        return true;
    if (!report_create(&cli->arena, path, first, &results->report_file, cli->diags))
        return false;
    results->report = &results->report_file->writer;
    return true;
}

bool results_start(Results *results, Cli *cli, const JobConfig *config, const Tasks *tasks)
{
    *results = (Results){cli, totals_new(&cli->heap, config), tasks->list.count, .is_quiet = cli_value(cli, "quiet")};
    if (tasks->is_batch && !results->is_quiet)
        results->progress = progress_start(&cli->err, tasks->list.count);
    const char *report = cli_value(cli, "report");
    return !report || open_report(results, report, &tasks->list.items[0]);
}

static void write_opset_note(Writer *out, const Program *program, const JobOutcome *outcome)
{
    size_t count = 0;
    vec_each (use, &outcome->rules)
        if (use->counts.needed_version)
            writer_printf(out, "%s `%s` needs opset %" PRId64, count++ ? "," : "note: the rule",
                          program->rules.items[use->rule]->def.name.data, use->counts.needed_version);
    if (count)
        writer_text(out, "; --opset N raises the model's opset\n");
}

static void write_saturation(Writer *out, const SaturationTotals *totals)
{
    if (!totals->e_graphs)
        return;
    writer_printf(out, "%" PRIu64 " e-node%s in %" PRIu64 " class%s after %" PRIu64 " round%s: ", totals->e_nodes,
                  plural_s(totals->e_nodes), totals->e_classes, totals->e_classes == 1 ? "" : "es", totals->rounds,
                  plural_s(totals->rounds));
    saturation_write_end(totals, out);
    writer_char(out, '\n');
}

static void write_effort(Results *results, const JobOutcome *outcome)
{
    Writer *out = &results->cli->err;
    uint64_t rewrites = outcome_rewrites(outcome), held = outcome->held_back;
    writer_printf(out, "%" PRIu64 " rewrite%s in %.3f s\n", rewrites, plural_s(rewrites),
                  outcome->read_seconds + outcome->rewrite_seconds + outcome->write_seconds);
    write_saturation(out, &outcome->saturation);
    const char *them = held == 1 ? "it" : "them";
    if (held)
        writer_printf(out,
                      "note: a caller may override %" PRIu64
                      " initializer%s, so no rule relies on %s; --freeze makes %s constant\n",
                      held, plural_s(held), them, them);
    write_opset_note(out, results->totals->config->rules->program, outcome);
}

void results_preface(void *context, const JobOutcome *outcome)
{
    Results *results = context;
    Cli *cli = results->cli;
    if (!outcome->table.length)
        return;
    Status *status = status_new(&cli->heap, results->totals->config->rules->program, NULL);
    status_add(status, outcome->table);
    status_write(status, &cli->err);
    writer_char(&cli->err, '\n');
    writer_flush(&cli->err);
    results->has_preface = true;
}

static void write_single(Results *results, const Task *task, const JobOutcome *outcome)
{
    Writer *err = &results->cli->err;
    if (outcome->table.length && !results->has_preface) {
        status_write(results->totals->status, err);
        if (outcome->status != RG_OK || outcome->changes.length)
            writer_char(err, '\n'); /* something follows */
    }
    cli_write_log(results->cli, &outcome->log);
    if (outcome->is_skipped && !results->is_quiet) {
        printable_line(err, "%s is current", task->output);
    } else if (outcome->changes.length) {
        writer_str(err, outcome->changes);
        write_effort(results, outcome);
    } else if (outcome->saturation.end != SATURATED && outcome->status == RG_OK && !results->is_quiet) {
        write_saturation(err, &outcome->saturation);
    }
    if (!results->is_quiet)
        writer_str(err, outcome->verified);
}

static void write_one_of_many(Results *results, const Task *task, const JobOutcome *outcome)
{
    Writer *err = &results->cli->err;
    if (rg_log_count(&outcome->log))
        progress_erase(&results->progress);
    cli_write_log(results->cli, &outcome->log);
    if (outcome->status != RG_OK) {
        printable_write(err, str_of(task->input));
        writer_text(err, ": not written\n");
    } else if (!results->is_quiet && !outcome->is_skipped) {
        progress_erase(&results->progress);
        printable_write(err, str_of(task->input));
        writer_printf(err, ": %" PRIu64 " node%s to %" PRIu64 ", ", outcome->nodes_before,
                      plural_s(outcome->nodes_before), outcome->nodes_after);
        write_effort(results, outcome);
        writer_str(err, outcome->verified);
    }
}

void results_add(Results *results, const Task *task, const JobOutcome *outcome)
{
    totals_add(results->totals, task, outcome);
    results->code = MAX(results->code, cli_exit_code(outcome->status));
    if (results->totals->config->is_batch)
        write_one_of_many(results, task, outcome);
    else
        write_single(results, task, outcome);
    if (results->report)
        report_add(results->report, results->totals, task, outcome);
}

void results_show_progress(Results *results, size_t finished, const Task *awaited)
{
    progress_draw(&results->progress, finished, results->totals->failed, awaited->input);
    writer_flush(&results->cli->err);
}

static void write_never_fired(Writer *out, const Totals *totals)
{
    size_t count = 0, max_names = totals->status ? SIZE_MAX : MAX_NAMES;
    vec_each (rule, &totals->rules)
        count += totals_never_fired(rule);
    if (count > max_names) {
        writer_printf(out, "%zu rules never fired; --status and --report name them\n", count);
        return;
    }
    const char *separator = "never fired: ";
    vec_each (rule, &totals->rules) {
        if (totals_never_fired(rule)) {
            printable_printf(out, "%s%.*s", separator, STR_ARG(rule->name));
            separator = ", ";
        }
    }
    if (count)
        writer_char(out, '\n');
}

static void write_totals(Results *results)
{
    Writer *err = &results->cli->err;
    const Totals *totals = results->totals;
    progress_erase(&results->progress);
    if (totals->status && totals->skipped < results->task_count) {
        writer_char(err, '\n');
        status_write(totals->status, err);
        writer_char(err, '\n');
    }
    if ((totals->status || !results->is_quiet) && totals->failed < results->task_count)
        write_never_fired(err, totals);
    if (results->is_quiet && !totals->failed)
        return;
    writer_printf(err, "%zu written, ", totals->written);
    if (totals->config->resumes)
        writer_printf(err, "%zu skipped, ", totals->skipped);
    writer_printf(err, "%zu failed\n", totals->failed);
}

ExitCode results_finish(Results *results)
{
    if (!totals_sync_folders(results->totals, results->cli->diags))
        results->code = MAX(results->code, EXIT_FAILED);
    if (results->totals->config->is_batch)
        write_totals(results);
    if (results->report)
        report_finish(results->report, results->totals);
    Cli *cli = results->cli;
    if (results->report_file &&
        !file_check_written(file_commit(results->report_file), cli_value(cli, "report"), cli->diags))
        return MAX(results->code, EXIT_FAILED);
    return results->code;
}

void results_interrupt(Results *results, size_t finished)
{
    progress_erase(&results->progress);
    if (results->report_file)
        file_abandon(results->report_file);
    writer_printf(&results->cli->err, "stopped after %zu of %zu file%s; the same command with --resume does the rest\n",
                  finished, results->task_count, plural_s(results->task_count));
    writer_flush(&results->cli->err);
}
