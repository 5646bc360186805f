/* regraft run */
#include "cli/job.h"

static bool is_rule(Cli *cli, const Program *program, const char *name)
{
    Suggestion suggestion = {.wrong = str_of(name)};
    vec_each (rule, &program->rules) {
        if (str_is((*rule)->def.name, name))
            return true;
        suggestion_offer(&suggestion, (*rule)->def.name);
    }
    diag_error(cli->diags, (Span){0}, "there is no rule `%s`", name);
    diag_suggest(cli->diags, &suggestion);
    return false;
}

static bool load_rules(Cli *cli, Plan *plan)
{
    Paths files = cli_values(cli, "rules");
    if (!files.count) {
        plan->no_rules = cli_rules(cli, &files);
        if (!plan->no_rules)
            return false;
        vec_push(&cli->heap, &files, "onnx");
    }
    plan->rules = cli_rules(cli, &files);
    return plan->rules;
}

static ExitCode apply_flags(Cli *cli, Plan *plan)
{
    ExitCode code = cli_settings(cli, plan->rules, &plan->settings);
    plan->required = cli_values(cli, "require-fired");
    vec_each (name, &plan->required)
        if (!is_rule(cli, plan->rules->program, *name))
            code = EXIT_USAGE;
    return code;
}

static ExitCode run_jobs(Cli *cli, const Plan *plan, Jobs *jobs)
{
    ExitCode code = EXIT_DONE;
    size_t failed = 0;
    vec_each (job, jobs) {
        job_run(cli, plan, job);
        code = MAX(code, job->code);
        failed += job->code != EXIT_DONE;
    }
    if (plan->is_batch && (failed || !cli_value(cli, "quiet")))
        writer_printf(&cli->err, "%zu written, %zu failed\n", jobs->count - failed, failed);
    const char *report = cli_value(cli, "report");
    if (report && !report_write(cli, plan, jobs, report))
        code = MAX(code, EXIT_FAILED);
    return code;
}

static ExitCode run(Cli *cli)
{
    Plan plan = {0};
    Jobs jobs = {0};
    if (cli_format(cli, &plan.format) != EXIT_DONE)
        return EXIT_USAGE;
    ExitCode found = jobs_collect(cli, &plan, &jobs);
    if (found == EXIT_USAGE || !jobs.count)
        return found;
    cli_flush(cli);
    ExitCode code = load_rules(cli, &plan) ? apply_flags(cli, &plan) : EXIT_FAILED;
    cli_flush(cli);
    if (code == EXIT_DONE)
        code = run_jobs(cli, &plan, &jobs);
    return MAX(code, found);
}

#define SETTING .is_setting = true

static const Flag FLAGS[] = {
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {FLAG_EXPRESSION},
    {.name = "output", 'o', "PATH", "a .onnx, .graph or .dot file; a folder for several inputs"},
    {FLAG_TO},
    {FLAG_FULL},
    {.name = "order", 0, "ORDER", "node-first or rule-first, for every pass", SETTING},
    {.name = "walk", 0, "DIRECTION", "forward or backward, for every pass", SETTING},
    {.name = "once", 0, NULL, "one sweep of every pass, not a fixed point", SETTING},
    {.name = "pipeline", 0, "NAME", "run this pipeline instead of the default one", SETTING},
    {.name = "set", 0, "OPTION=VALUE", "set an option of the rules; repeatable", SETTING},
    {.name = "disable", 0, "NAME", "leave out a pass or a rule; repeatable", SETTING},
    {.name = "only", 0, "NAME", "run only this pass or rule, and what it requires; repeatable", SETTING},
    {.name = "max-rewrites", 0, "N", "give up after this many; 0 for no limit", SETTING},
    {FLAG_INPUT_SHAPE},
    {FLAG_DIM},
    {.name = "freeze", 0, NULL, "make initializers that a caller may override constants", SETTING},
    {.name = "discard-shapes", 0, "WHICH", "distrust declared shapes: all, or those of the outputs", SETTING},
    {.name = "no-inference", 0, NULL, "infer no types", SETTING},
    {.name = "status", 0, NULL, "show what each rule did, and why it did not do more"},
    {.name = "profile", 0, NULL, "the same, with times"},
    {.name = "require-fired", 0, "RULE", "fail unless it fires; repeatable"},
    {.name = "dump-dir", 0, "DIR", "write the graph there after each pass"},
    {.name = "report", 0, "FILE", "write counts and times as JSON"},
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
    .run = run,
};
