/* regraft explain */
#include "cli/inputs.h"
#include "debug/explain/chains.h"
#include "debug/explain/survey.h"

static Str text_of(const Cli *cli, const char *flag)
{
    return cli_value(cli, flag) ? str_of(cli_value(cli, flag)) : (Str){0};
}

static Verdict let_fire(void *context, Graph *graph, const Event *event)
{
    (void)context, (void)graph, (void)event;
    return VERDICT_FIRE;
}

static ExitCode explain_saturation(Cli *cli, const Inputs *inputs, Chains *chains)
{
    Observer observer = chains_observer(chains);
    RunHooks hooks = {&observer, .controller = &(Controller){.decide = let_fire}};
    rg_status status = RG_OK;
    if (settings_may_saturate(inputs->settings->settings))
        status = engine_status(engine_run(inputs->graph, inputs->settings, hooks, cli->diags));
    if (status == RG_OK && !chains->has_saturated)
        return cli_usage(cli, "`explain` needs --rule NAME, --node NAME or both, unless a pass saturates");
    writer_str(&cli->out, writer_contents(&chains->text));
    return cli_exit_code(status);
}

static ExitCode explain(Cli *cli)
{
    Question question = {text_of(cli, "rule"), text_of(cli, "node"), .all = cli_value(cli, "all")};
    if (cli_values(cli, "rule").count > 1 || cli_values(cli, "node").count > 1)
        return cli_usage(cli, "`explain` takes one --rule and one --node at a time");
    Inputs inputs;
    ExitCode code = inputs_load(cli, &inputs);
    if (code != EXIT_DONE)
        return code;
    rg_graph *graph = inputs.graph;
    Chains chains = {inputs.rules->program, question.node, question.all, .text = writer_to_memory(&cli->heap)};
    if (!question.rule.length && !question.node.length)
        return explain_saturation(cli, &inputs, &chains);
    Survey *survey =
        survey_new(&graph->handle.heap, inputs.rules->compiled, inputs.settings->settings, question, cli->diags);
    if (!survey)
        return EXIT_USAGE;
    RunHooks hooks = {&survey->observer, .controller = &survey->controller};
    Observer observer = chains_observer(&chains);
    if (!question.rule.length && settings_may_saturate(inputs.settings->settings))
        survey->observer.next = &observer;
    rg_status status = engine_status(engine_run(graph, inputs.settings, hooks, cli->diags));
    if (status == RG_FAILED && !survey->examiner)
        return EXIT_FAILED;
    if (!survey_finish(survey, graph->graph, status == RG_OK, cli->diags))
        return EXIT_USAGE;
    writer_str(&cli->out, writer_contents(&chains.text));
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
                "  regraft explain -r my.rules -e 'Neg(Abs(x))' --rule neg_neg\n"
                "  regraft explain -r algebra.rules -e 'Sub(Add(a, b), a)' --order saturate\n",
    .flags = FLAGS,
    .run = explain,
};
