#include "cli/inputs.h"

ExitCode inputs_load_files(Cli *cli, const Paths *files, Inputs *inputs)
{
    *inputs = (Inputs){.rules = cli_rules(cli, files)};
    if (!inputs->rules)
        return EXIT_FAILED;
    return cli_settings(cli, inputs->rules, &inputs->settings);
}

ExitCode inputs_load_rules(Cli *cli, Inputs *inputs)
{
    Paths files = cli_values(cli, "rules");
    if (!files.count)
        vec_push(&cli->heap, &files, ENGINE_DEFAULT_RULES);
    return inputs_load_files(cli, &files, inputs);
}

/* Rules that nobody named would lend their dialect to any text, so this reads it without them. */
static bool names_a_dialect(Cli *cli, Source source)
{
    const rg_rules *no_rules = cli_rules(cli, &(Paths){0});
    rg_graph *plain = NULL;
    if (no_rules)
        plain = engine_open(&cli->heap, no_rules, source.path, source.text, cli->diags);
    bool has_dialect = plain && plain->graph->dialect;
    engine_close(plain);
    return has_dialect;
}

ExitCode inputs_load(Cli *cli, Inputs *inputs)
{
    if (cli->operands.count + (cli_value(cli, "expression") != NULL) != 1)
        return cli_usage(cli, "`%s` needs one file, or -e", cli->command->name);
    ExitCode code = inputs_load_rules(cli, inputs);
    if (code != EXIT_DONE)
        return code;
    const rg_graph *graph = inputs->graph = cli_read_operand(cli, inputs->rules);
    if (!graph)
        return EXIT_FAILED;
    if (!cli_value(cli, "rules") && !graph->format->dialect && !names_a_dialect(cli, graph->source))
        return cli_usage(cli, "there are no rules to run on this text: name them with `-r FILE`");
    return EXIT_DONE;
}
