#include "cli/subject.h"

ExitCode subject_load_rules(Cli *cli, Subject *subject)
{
    Paths files = cli_values(cli, "rules");
    if (!files.count)
        vec_push(&cli->heap, &files, ENGINE_DEFAULT_RULES);
    subject->rules = cli_rules(cli, &files);
    return subject->rules ? cli_settings(cli, subject->rules, &subject->settings) : EXIT_FAILED;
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

ExitCode subject_load(Cli *cli, Subject *subject)
{
    if (cli->operands.count + (cli_value(cli, "expression") != NULL) != 1)
        return cli_usage(cli, "`%s` needs one file, or -e", cli->command->name);
    ExitCode code = subject_load_rules(cli, subject);
    if (code != EXIT_DONE)
        return code;
    const rg_graph *graph = subject->graph = cli_read_operand(cli, subject->rules);
    if (!graph)
        return EXIT_FAILED;
    if (!cli_value(cli, "rules") && !graph->format->dialect && !names_a_dialect(cli, graph->source))
        return cli_usage(cli, "there are no rules to run on this text: name them with `-r FILE`");
    return EXIT_DONE;
}
