/* regraft explain */
#include "cli/inputs.h"
#include "debug/explain/survey.h"

static Str text_of(const Cli *cli, const char *flag)
{
    return cli_value(cli, flag) ? str_of(cli_value(cli, flag)) : (Str){0};
}

static ExitCode explain(Cli *cli)
{
    Question question = {text_of(cli, "rule"), text_of(cli, "node"), cli_value(cli, "all")};
    if (!question.rule.length && !question.node.length)
        return cli_usage(cli, "`explain` needs --rule NAME, --node NAME or both");
    if (cli_values(cli, "rule").count > 1 || cli_values(cli, "node").count > 1)
        return cli_usage(cli, "`explain` takes one --rule and one --node at a time");
    Inputs inputs;
    ExitCode code = inputs_load(cli, &inputs);
    if (code != EXIT_DONE)
        return code;
    rg_graph *graph = inputs.graph;
    Survey *survey =
        survey_new(&graph->handle.heap, inputs.rules->compiled, inputs.settings->settings, question, cli->diags);
    if (!survey)
        return EXIT_USAGE;
    RunHooks hooks = {&survey->observer, .controller = &survey->controller};
    rg_status status = engine_status(engine_run(graph, inputs.settings, hooks, cli->diags));
    if (status == RG_FAILED && !survey->examiner)
        return EXIT_FAILED;
    if (!survey_finish(survey, graph->graph, status == RG_OK, cli->diags))
        return EXIT_USAGE;
    survey_write(survey, graph->graph, &cli->out);
    return cli_exit_code(status);
}

static const Flag FLAGS[] = {
    {.name = "rule", 0, "NAME", "show where this rule nearly fired, and why it did not"},
    {.name = "node", 0, "NAME", "show where this node came from, and which rules nearly matched it"},
    {.name = "all", 0, NULL, "show the whole answer, however long"},
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {FLAG_EXPRESSION},
    FLAGS_OF_SETTINGS,
    {0},
};

const Command EXPLAIN_COMMAND = {
    .name = "explain",
    .operands = "FILE",
    .summary = "explain why a rule did not fire, or what happened to a node",
    .examples = "  regraft explain -r onnx -r my.rules model.onnx --rule my_fusion\n"
                "  regraft explain model.onnx --node /encoder/Add_3\n"
                "  regraft explain -r my.rules -e 'Neg(Abs(x))' --rule neg_neg\n",
    .flags = FLAGS,
    .run = explain,
};
