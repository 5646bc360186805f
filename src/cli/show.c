/* regraft show */
#include "cli/habits.h"
#include "cli/inputs.h"
#include "debug/explain/facts.h"

/* Of all rules, only those of `--dtype` run. */
static rg_status apply_settings(Cli *cli, rg_graph *graph, const rg_settings *settings)
{
    if (settings->settings->postlude) {
        settings->settings->skips_roots = true;
        return engine_status(engine_run(graph, settings, (RunHooks){0}, cli->diags));
    }
    static const char *const NEED_TYPES[] = {"types",       "stats",  "facts",   "dim",
                                             "input-shape", "inputs", "outputs", "rename"};
    for (size_t i = 0; i < COUNT_OF(NEED_TYPES); i++)
        if (cli_value(cli, NEED_TYPES[i]))
            return engine_status(run_prepare(settings->settings, graph->graph, cli->diags));
    graph->graph->data_place = settings->settings->data_place;
    return RG_OK;
}

static ExitCode show_facts(Cli *cli, Graph *graph, const rg_settings *settings)
{
    if (!settings->settings->program->analyses.count)
        return cli_usage(cli, "`--facts` needs a rule file that has an `analysis`: give it with -r");
    Arena scratch = {.heap = graph->heap};
    facts_write_all(&(Scribe){graph, &scratch, &cli->out}, settings->rules->compiled, settings->settings->options,
                    cli->diags);
    arena_free(&scratch);
    return run_report_callback(graph, cli->diags) ? EXIT_FAILED : EXIT_DONE;
}

static ExitCode show_graph(Cli *cli, rg_graph *graph, const rg_settings *settings, rg_format format)
{
    bool types = cli_value(cli, "types"), stats = cli_value(cli, "stats");
    rg_status status = apply_settings(cli, graph, settings);
    if (status != RG_OK)
        return cli_exit_code(status);
    if (cli->diags->errors)
        return EXIT_FAILED;
    if (cli_value(cli, "facts"))
        return show_facts(cli, graph->graph, settings);
    if (stats) {
        cli_write_stats(cli, graph->graph);
        return EXIT_DONE;
    }
    return cli_exit_code(cli_write_graph(cli, graph, cli_value(cli, "output"), format, types ? RG_ALL_TYPES : 0));
}

static ExitCode show(Cli *cli)
{
    if (cli->operands.count + (cli_value(cli, "expression") != NULL) != 1) {
        cli_usage(cli, "`show` needs one file, or -e");
        habits_help_with_operands(cli);
        return EXIT_USAGE;
    }
    if (cli_value(cli, "stats") && (cli_value(cli, "to") || cli_value(cli, "output") || cli_value(cli, "types")))
        return cli_usage(cli, "`--stats` prints counts instead of the graph, so it excludes --to, -o and --types");
    if (cli_value(cli, "facts") && (cli_value(cli, "to") || cli_value(cli, "output") || cli_value(cli, "stats")))
        return cli_usage(cli, "`--facts` prints a list instead of the graph, so it excludes --to, -o and --stats");
    if (cli_value(cli, "json") && !cli_value(cli, "stats"))
        return cli_usage(cli, "`--json` needs --stats");
    rg_format format;
    ExitCode code = cli_format(cli, &format);
    if (code != EXIT_DONE)
        return code;
    Paths files = cli_values(cli, "rules");
    Inputs inputs;
    code = inputs_load_files(cli, &files, &inputs);
    if (code != EXIT_DONE)
        return code;
    rg_graph *graph;
    if (cli_read_operand(cli, inputs.rules, false, &graph) != EXIT_DONE)
        return EXIT_FAILED;
    return show_graph(cli, graph, inputs.settings, format);
}

static const Flag FLAGS[] = {
    {FLAG_EXPRESSION},
    {.name = "output", 'o', "FILE", "write to this " FORMAT_EXTENSIONS " file"},
    {FLAG_TO},
    {FLAG_FULL},
    {.name = "types", 0, NULL, "infer and show the type of every value"},
    {.name = "stats", 0, NULL, "print node counts, flops, parameters and peak memory instead of the graph"},
    {.name = "facts", 0, NULL, "list each value with what the analyses of -r know of it"},
    {.name = "json", 0, NULL, "print --stats as JSON"},
    {FLAG_INPUT_SHAPE},
    {FLAG_DIM},
    FLAGS_OF_SURGERY,
    {FLAG_EXTERNAL_DATA},
    {FLAG_TRUST_SHAPES},
    {.name = "rules", 'r', "FILE", "take the dialect and operators from this rule file, without running it"},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {0},
};

const Command SHOW_COMMAND = {
    .name = "show",
    .operands = "FILE",
    .summary = "print a graph, or convert it",
    .examples = "  regraft show model.onnx --types\n"
                "  regraft show model.onnx --stats --dim batch=1\n"
                "  regraft show model.onnx --to dot | dot -Tsvg > model.svg\n"
                "  regraft show model.graph -o model.onnx\n"
                "  regraft show model.onnx --outputs features -o backbone.onnx\n",
    .flags = FLAGS,
    .run = show,
};
