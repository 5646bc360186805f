/* regraft run */
#include <stdlib.h>

#include "batch/clashes.h"
#include "cli/cluster.h"
#include "cli/habits.h"
#include "cli/pool.h"
#include "cli/results.h"
#include "cli/signals.h"
#include "os/signals.h"

/* After Ctrl-C, the files in progress get this long to be finished. */
#define GRACE_SECONDS 0.5

static ExitCode plan_text(Cli *cli, const char *output, Tasks *tasks)
{
    if (cli->operands.count)
        return cli_usage(cli, "`run` takes files or -e, not both");
    if (tasks_output_is_folder(output) || cli_value(cli, "in-place"))
        return cli_usage(cli, "the text of -e has no name, so name the output file with -o");
    Task task = {"-e", output && strcmp(output, "-") != 0 ? output : NULL, .text = cli_expression(cli)};
    vec_push(&cli->heap, &tasks->list, task);
    return EXIT_DONE;
}

static ExitCode plan_tasks(Cli *cli, rg_format format, Tasks *tasks)
{
    const char *output = cli_value(cli, "output");
    bool in_place = cli_value(cli, "in-place");
    if (cli_value(cli, "resume") && !in_place && (!output || strcmp(output, "-") == 0))
        return cli_usage(cli, "`--resume` checks the output files, so it needs -o or `--in-place`");
    if (cli_value(cli, "dask") && (cli_value(cli, "expression") || cli_value(cli, "jobs")))
        return cli_usage(cli, "`--dask` leaves files to the cluster's workers, so it excludes -e and -j");
    if (cli_value(cli, "dask") && cli_value(cli, "plugin"))
        return cli_usage(cli, "a plug-in cannot be sent to a cluster's workers, so `--dask` excludes `--plugin`");
    if (cli_value(cli, "expression"))
        return plan_text(cli, output, tasks);
    if (!cli->operands.count)
        return cli_usage(cli, "`run` needs an input: a file, a folder or -e");
    TasksRequest request = {cli->operands, output, format, in_place, .is_batch = cli_value(cli, "dask")};
    rg_status status = tasks_plan(tasks, &cli->arena, &request, cli->diags);
    if (status == RG_MISUSE)
        habits_help_with_operands(cli);
    return cli_exit_code(status);
}

static bool load_rules(Cli *cli, JobConfig *config)
{
    Paths files = cli_values(cli, "rules");
    config->rules_are_implied = cli_rules_are_implied(cli);
    if (config->rules_are_implied)
        vec_push(&cli->heap, &files, ENGINE_DEFAULT_RULES);
    config->rules = cli_rules(cli, &files);
    return config->rules;
}

static ExitCode apply_flags(Cli *cli, JobConfig *config)
{
    config->required = cli_values(cli, "require-fired");
    config->descriptor = OS_STDOUT;
    config->stream_flags = cli_stream_flags(cli);
    config->never_maps = cli_value(cli, "no-map");
    config->resumes = cli_value(cli, "resume");
    config->is_timed = cli_value(cli, "profile");
    config->wants_status = config->is_timed || cli_value(cli, "status");
    config->wants_changes = !config->is_batch && !cli_value(cli, "quiet");
    config->dump_folder = cli_value(cli, "dump-dir");
    config->trace_path = cli_value(cli, "trace");
    if (config->trace_path && !trace_extension(config->trace_path))
        return cli_usage(cli, "`--trace` takes a .jsonl or .html file, not `%s`", config->trace_path);
    ExitCode code = cli_settings(cli, config->rules, &config->settings);
    if (code == EXIT_DONE && !config_prepare(config, cli_value(cli, "in-place"), cli->diags))
        return EXIT_USAGE;
    return code;
}

static ExitCode check_files(Cli *cli, const JobConfig *config, Tasks *tasks)
{
    const char *report = cli_value(cli, "report");
    if (report && strcmp(report, "-") == 0) {
        if (!tasks->list.items[0].output && format_by_id(config->format)->is_binary)
            return cli_usage(cli, "a model is binary, so it cannot share standard output with the report");
        report = NULL;
    }
    return clashes_settle(tasks, &cli->heap, config, report, cli->diags) ? EXIT_DONE : EXIT_USAGE;
}

static void run_here(Results *results, const Task *task)
{
    JobOutcome *outcome = outcome_new(&results->cli->heap);
    signals_run_job(&(Job){results->totals->config, task, outcome, results_preface, .context = results});
    results_add(results, task, outcome);
    outcome_free(outcome);
}

/* For when no thread can be had. */
static void run_batch_here(Results *results, const Tasks *tasks)
{
    for (size_t next = 0; next < tasks->list.count && !os_stop_was_asked(); next++)
        run_here(results, &tasks->list.items[next]);
    if (os_stop_was_asked())
        results_interrupt(results, totals_count(results->totals));
}

static void run_batch(Results *results, const Tasks *tasks, size_t threads)
{
    os_catch_stop();
    Pool *pool = pool_start(&results->cli->heap, results->totals->config, tasks, threads);
    if (!pool) {
        run_batch_here(results, tasks);
        return;
    }
    for (size_t next = 0; next < tasks->list.count && !os_stop_was_asked();) {
        const Task *task = &tasks->list.items[next];
        const JobOutcome *outcome = pool_peek(pool);
        if (outcome) {
            results_add(results, task, outcome);
            pool_pop(pool);
            next++;
        } else {
            results_show_progress(results, pool_finished(pool), task);
            pool_wait(pool);
        }
    }
    if (!os_stop_was_asked())
        return;
    bool is_quiet = pool_stop(pool, GRACE_SECONDS);
    results_interrupt(results, pool_finished(pool));
    if (!is_quiet)
        os_obey_stop();
}

static ExitCode run_tasks(Cli *cli, const JobConfig *config, const Tasks *tasks, size_t threads)
{
    Results results;
    if (!results_start(&results, cli, config, tasks))
        return EXIT_FAILED;
    const char *cluster = cli_value(cli, "dask");
    if (cluster)
        return cluster_run(&results, tasks, cluster) ? results_finish(&results) : EXIT_FAILED;
    if (tasks->is_batch)
        run_batch(&results, tasks, threads);
    else
        run_here(&results, &tasks->list.items[0]);
    return os_stop_was_asked() ? EXIT_FAILED : results_finish(&results);
}

/* The pool's threads read these until the heap closes. */
typedef struct Run {
    JobConfig config;
    Tasks tasks;
} Run;

static ExitCode run(Cli *cli)
{
    Run *work = heap_new(&cli->heap, Run, 1);
    size_t threads;
    if (cli_format(cli, &work->config.format) != EXIT_DONE || cli_read_jobs(cli, &threads) != EXIT_DONE)
        return EXIT_USAGE;
    ExitCode found = plan_tasks(cli, work->config.format, &work->tasks);
    if (found == EXIT_USAGE || !work->tasks.list.count)
        return found;
    work->config.is_batch = work->tasks.is_batch;
    cli_flush(cli);
    if (!load_rules(cli, &work->config))
        return EXIT_FAILED;
    ExitCode code = apply_flags(cli, &work->config);
    if (code == EXIT_DONE)
        code = check_files(cli, &work->config, &work->tasks);
    cli_flush(cli);
    if (code == EXIT_DONE)
        code = run_tasks(cli, &work->config, &work->tasks, threads);
    return MAX(code, found);
}

#define SETTING .is_setting = true

static const Flag FLAGS[] = {
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {FLAG_EXPRESSION},
    {.name = "output", 'o', "PATH", "write to this " FORMAT_EXTENSIONS " file, or to this folder"},
    {.name = "in-place", 0, NULL, "write each result over its input"},
    {.name = "resume", 0, NULL, "skip files whose output is already up to date"},
    {.name = "jobs", 'j', "N", "process N files at once; by default, one for each core"},
    {.name = "dask", 0, "ADDRESS", "process the files on the Dask cluster with this scheduler"},
    {.name = "no-map", 0, NULL, "read models into memory instead of memory-mapping them"},
    {FLAG_TO},
    {FLAG_FULL},
    FLAGS_OF_SETTINGS,
    {FLAG_EXTERNAL_DATA},
    {.name = "status", 0, NULL, "show how often each rule fired, and what stopped it"},
    {.name = "profile", 0, NULL, "the same as --status but with the time that each rule took"},
    {.name = "require-fired", 0, "RULE", "fail unless this rule fires; repeatable"},
    {.name = "verify", 0, NULL, "evaluate each rewrite, and stop at one that changes the result", SETTING},
    {.name = "trace", 0, "FILE", "write every rewrite to a .jsonl or .html file"},
    {.name = "dump-dir", 0, "DIR", "write the graph to this folder after each pass"},
    {.name = "report", 0, "FILE", "write counts and times to this file as JSON"},
    {.name = "check-each", 0, NULL, "check the graph's invariants after every rewrite", SETTING},
    {.name = "quiet", 'q', NULL, "print no summary"},
    {0},
};

const Command RUN_COMMAND = {
    .name = "run",
    .operands = "FILE|FOLDER...",
    .summary = "rewrite graphs with rules",
    .examples = "  regraft run model.onnx -o small.onnx                  the built-in ONNX pipeline\n"
                "  regraft run -r my.rules model.onnx -o out.onnx        only my rules\n"
                "  regraft run -r onnx -r my.rules zoo/ -o out/          both, on a folder\n"
                "  regraft run -r my.rules -e 'Neg(Neg(x))' --status\n",
    .flags = FLAGS,
    .foreign_flags = OPTIMISER_FLAGS,
    .only_runs_rules = true,
    .run = run,
};
