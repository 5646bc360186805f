/* regraft tune */
#include "base/file.h"
#include "base/folder.h"
#include "cli/inputs.h"
#include "cli/tune/tuner.h"

#define USUAL_SECONDS 10.0

static ExitCode check_usage(Cli *cli)
{
    const char *command = cli_value(cli, "measure"), *output = cli_value(cli, "output");
    if (cli->operands.count != 1)
        return cli_usage(cli, "`tune` needs one model");
    if (command && !strstr(command, "{}"))
        return cli_usage(cli, "`--measure` takes a command in which {} stands for the file to measure");
    if (output && strcmp(output, "-") == 0)
        return cli_usage(cli, "`tune` prints a table, so -o takes a file");
    Paths feeds = cli_values(cli, "inputs-from");
    vec_each (feed, &feeds)
        if (output && file_would_replace(output, *feed))
            return cli_usage(cli, "-o would replace the inputs in `%s`", *feed);
    return EXIT_DONE;
}

/* Or the mistake would show only after all the timing. */
static bool check_output_folder(Cli *cli, const char *output)
{
    if (folder_exists(path_beside(&cli->arena, output, str_of("."))))
        return true;
    diag_error(cli->diags, SPAN_OF_FILE(output), "cannot write it: its folder does not exist");
    return false;
}

static ExitCode start_measuring(Tuner *tuner, rg_graph *input)
{
    Cli *cli = tuner->cli;
    ExitCode code = harness_start(cli, input, &tuner->harness);
    if (code != EXIT_DONE)
        return code;
    if (cli_value(cli, "measure")) {
        tuner->oracle = oracle_new(cli, cli_value(cli, "measure"), "the command of `--measure`");
        if (!tuner->oracle)
            return EXIT_FAILED;
    } else if (tuner->harness.is_foreign) {
        return cli_usage(cli, "ONNX Runtime cannot run this dialect, so `tune` needs `--measure`");
    } else if (!tuner->harness.runtime->version) {
        diag_error(cli->diags, (Span){0}, "`tune` measures with ONNX Runtime, which `%s` cannot import",
                   tuner->harness.runtime->python);
        runtime_help_to_install(tuner->harness.runtime, cli->diags);
        diag_help(cli->diags, "or measure with a command of your own: `--measure 'COMMAND {}'`");
        return EXIT_FAILED;
    }
    if (tuner->oracle && !tuner->checks_results)
        return EXIT_DONE;
    return harness_make_feeds(cli, &tuner->harness, &input, 1);
}

static bool find_and_save(Tuner *tuner, Model model, const rg_settings *settings, const SavePlan *plan)
{
    double time;
    report_progress(tuner, 0, 1, "running the original");
    const Candidate *winner = candidate_original(tuner, model);
    if (!winner || !race_time_original(tuner, &time))
        return false;
    report_start(tuner, time);
    cli_flush(tuner->cli);
    const Race *race;
    if (!search_fastest(tuner, settings, &race))
        return false;
    report_end(tuner, race);
    writer_flush(&tuner->cli->out);
    return !plan->path || candidate_save(tuner, race ? race->challenger : winner, plan);
}

static ExitCode tune(Cli *cli)
{
    Tuner tuner = {cli, .checks_results = !cli_value(cli, "no-check"), .seconds = USUAL_SECONDS};
    if (check_usage(cli) != EXIT_DONE || cli_read_number(cli, "seconds", &tuner.seconds) != EXIT_DONE)
        return EXIT_USAGE;
    Paths files = cli_values(cli, "rules");
    if (cli_rules_are_implied(cli))
        vec_push(&cli->heap, &files, ENGINE_RUNTIME_RULES);
    Inputs inputs;
    ExitCode code = inputs_load_files(cli, &files, &inputs);
    if (code != EXIT_DONE)
        return code;
    Model model;
    inputs.graph = harness_read_model(cli, inputs.rules, cli->operands.items[0], &model);
    if (!inputs.graph)
        return EXIT_FAILED;
    tuner.rules = inputs.rules;
    tuner.input = inputs.graph;
    SavePlan plan = {.path = cli_value(cli, "output")};
    if (plan.path && !engine_plan_save(inputs.graph, &cli->heap, REPLACE_NO_INPUT, &plan, cli->diags))
        return EXIT_USAGE;
    if (plan.path && !check_output_folder(cli, plan.path))
        return EXIT_FAILED;
    code = start_measuring(&tuner, inputs.graph);
    if (code != EXIT_DONE)
        return code;
    cli_flush(cli);
    bool is_done = find_and_save(&tuner, model, inputs.settings, &plan);
    progress_erase(&tuner.progress);
    return is_done ? EXIT_DONE : EXIT_FAILED;
}

static const Flag FLAGS[] = {
    {.name = "rules", 'r', "FILE", "a rule file or a built-in set; by default, " ENGINE_RUNTIME_RULES "; repeatable"},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {.name = "output", 'o', "FILE", "write the fastest model to this file"},
    {.name = "measure", 0, "COMMAND", "a shell command that runs the model in the file {}, and may print its time"},
    FLAGS_OF_HARNESS,
    {.name = "no-check", 0, NULL, "do not check that each model gives the original's results"},
    {.name = "seconds", 0, "NUMBER", "for how long to time two models that are close; by default, 10"},
    {.name = "set", 0, "OPTION=VALUE", "fix an option, so that it is not tuned; repeatable", true},
    {.name = "disable", 0, "NAME", "skip this pass or rule; repeatable", true},
    {.name = "pipeline", 0, "NAME", "run this pipeline instead of the default one", true},
    {FLAG_TRUST_SHAPES},
    {0},
};

const Command TUNE_COMMAND = {
    .name = "tune",
    .operands = "MODEL",
    .summary = "find the choices that make a model fastest on this machine",
    .examples = "  regraft tune model.onnx -o fast.onnx\n"
                "  regraft tune model.onnx --inputs-from real.npz --threads 1 -o fast.onnx\n"
                "  regraft tune model.onnx -r my.rules --measure './latency.sh {}'\n",
    .flags = FLAGS,
    .only_runs_rules = true,
    .run = tune,
};
