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
    if (cli_rules_are_implied(cli))
        vec_push(&cli->heap, &files, ENGINE_DEFAULT_RULES);
    return inputs_load_files(cli, &files, inputs);
}

ExitCode inputs_load(Cli *cli, Inputs *inputs)
{
    if (cli->operands.count + (cli_value(cli, "expression") != NULL) != 1)
        return cli_usage(cli, "`%s` needs one file, or -e; rules come after -r", cli->command->name);
    ExitCode code = inputs_load_rules(cli, inputs);
    if (code != EXIT_DONE)
        return code;
    return cli_read_operand(cli, inputs->rules, cli_rules_are_implied(cli), &inputs->graph);
}
