#include "cli/subject.h"

ExitCode subject_load_rules(Cli *cli, Subject *subject)
{
    Paths files = cli_values(cli, "rules");
    if (!files.count)
        vec_push(&cli->heap, &files, "onnx");
    subject->rules = cli_rules(cli, &files);
    return subject->rules ? cli_settings(cli, subject->rules, &subject->settings) : EXIT_FAILED;
}

static void free_graph(void *graph)
{
    rg_graph_free(*(rg_graph **)graph);
}

/* Rules that nobody named would lend their dialect to any text, so this reads it without them. */
static bool names_a_dialect(Cli *cli, Source source)
{
    const rg_rules *no_rules = cli_rules(cli, &(Paths){0});
    rg_graph *plain = NULL;
    if (no_rules)
        rg_graph_parse(no_rules, source.path, source.text.data, source.text.length, &plain, cli->log);
    bool has_dialect = plain && plain->graph->dialect;
    rg_graph_free(plain);
    return has_dialect;
}

ExitCode subject_load(Cli *cli, Subject *subject)
{
    if (cli->operands.count + (cli_value(cli, "expression") != NULL) != 1)
        return cli_usage(cli, "`%s` needs one file, or -e", cli->command->name);
    ExitCode code = subject_load_rules(cli, subject);
    if (code != EXIT_DONE)
        return code;
    rg_graph **graph = heap_defer(&cli->heap, sizeof(rg_graph *), free_graph);
    if (cli_read_graph(cli, subject->rules, cli->operands.count ? cli->operands.items[0] : NULL, graph) != RG_OK)
        return EXIT_FAILED;
    subject->graph = *graph;
    if (!cli_value(cli, "rules") && !(*graph)->is_onnx && !names_a_dialect(cli, (*graph)->source))
        return cli_usage(cli, "there are no rules to run on this text: name them with `-r FILE`");
    return EXIT_DONE;
}
