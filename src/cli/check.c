/* regraft check */
#include "base/file.h"
#include "check/conflicts/conflicts.h"
#include "cli/inputs.h"
#include "verify/rule_test.h"

/* Prints the log, and says whether what it held fails the check. */
static ExitCode flush(Cli *cli)
{
    bool fails = cli->diags->errors || (cli->diags->warnings && cli_value(cli, "strict"));
    writer_flush(&cli->out);
    cli_flush(cli);
    return fails ? EXIT_FAILED : EXIT_DONE;
}

/* Beside graphs, the library is left alone. */
static ExitCode check_rules(Cli *cli, const rg_rules *rules, bool has_graphs)
{
    vec_each (root, &rules->program->roots)
        expr_each (decl, (*root)->decls)
            if (decl->kind == DECL_TEST && decl->parameters)
                rule_test_check(rules->program, *root, decl, &cli->heap, cli->diags);
    Writer summary = writer_to_memory(&cli->heap);
    CheckRequest request = {!has_graphs, cli_value(cli, "all") != NULL, has_graphs, .summary = &summary};
    conflicts_check(rules->compiled, request, &cli->heap, cli->diags);
    ExitCode code = flush(cli);
    writer_str(&cli->out, writer_contents(&summary));
    writer_free(&summary);
    return code;
}

static ExitCode check_files(Cli *cli, const Paths *files)
{
    ExitCode code = EXIT_DONE;
    vec_each (file, files) {
        rg_rules *rules = cli_compile(cli, &(Paths){.items = file, .count = 1});
        ExitCode checked = rules ? check_rules(cli, rules, false) : flush(cli);
        if (checked != EXIT_DONE || !rules)
            code = EXIT_FAILED;
        rg_rules_free(rules);
    }
    return code;
}

/* A NULL path stands for -e. */
static ExitCode check_graph(Cli *cli, const rg_settings *settings, const char *path)
{
    rg_graph *graph = cli_read_graph(cli, settings->rules, path);
    ExitCode code = EXIT_FAILED;
    if (graph) {
        Replay replay = engine_replay(graph, settings);
        if (conflicts_compete(&replay, &cli->heap, &cli->out, cli->diags) == RUN_DONE)
            code = EXIT_DONE;
        engine_close(graph);
    }
    ExitCode said = flush(cli);
    return MAX(code, said);
}

/* The rule files are one program, as for `run`. */
static ExitCode check_graphs(Cli *cli, const Paths *files, const Paths *graphs)
{
    Inputs inputs;
    ExitCode code = inputs_load_files(cli, files, &inputs);
    if (code != EXIT_DONE)
        return code;
    code = check_rules(cli, inputs.rules, true);
    vec_each (path, graphs) {
        ExitCode checked = check_graph(cli, inputs.settings, *path);
        code = MAX(code, checked);
    }
    return code;
}

/* A folder stands for its graphs only beside -r, and if it has no rule files. */
static bool add_graphs(Cli *cli, const char *path, Paths *graphs)
{
    size_t before = graphs->count;
    if (folder_exists(path)) {
        FolderSearch rules = {cli_names_rules, NULL, &cli->arena, .diags = diag_new(&cli->heap)};
        FolderSearch search = {NULL, NULL, &cli->arena, cli->diags, *graphs};
        if (cli_value(cli, "rules") && folder_search(&rules, path) && !rules.found.count)
            format_search(&search, path);
        *graphs = search.found;
    } else if (format_names_input(path) || strcmp(path, "-") == 0) {
        vec_push(&cli->heap, graphs, path);
    }
    return graphs->count > before;
}

/* Takes them out of the operands. */
static Paths take_graphs(Cli *cli)
{
    Paths graphs = {0};
    size_t kept = 0;
    vec_each (path, &cli->operands)
        if (!add_graphs(cli, *path, &graphs))
            cli->operands.items[kept++] = *path;
    cli->operands.count = kept;
    if (cli_value(cli, "expression"))
        vec_push(&cli->heap, &graphs, NULL);
    return graphs;
}

static ExitCode check(Cli *cli)
{
    Paths graphs = take_graphs(cli), files;
    vec_each (argument, &cli->arguments)
        if (argument->flag->is_setting && !graphs.count)
            return cli_usage(cli, "--%s only applies to a run, so it needs a graph to run on", argument->flag->name);
    if (graphs.count && !cli->operands.count && cli_rules_are_implied(cli))
        vec_push(&cli->heap, &cli->operands, ENGINE_DEFAULT_RULES);
    if (graphs.count && !cli->operands.count && !cli_value(cli, "rules")) /* a plug-in has loaded the rules */
        return check_graphs(cli, &(Paths){0}, &graphs);
    ExitCode code = cli_rule_files(cli, &files);
    if (code != EXIT_DONE)
        return code;
    if (graphs.count)
        return check_graphs(cli, &files, &graphs);
    return check_files(cli, &files);
}

static const Flag FLAGS[] = {
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {.name = "strict", 0, NULL, "fail on warnings too"},
    {.name = "all", 0, NULL, "list every finding, and try rules with long conditions too"},
    {FLAG_EXPRESSION},
    FLAGS_OF_SETTINGS,
    {0},
};

const Command CHECK_COMMAND = {
    .name = "check",
    .operands = "FILE|FOLDER...",
    .summary = "find mistakes in rule files, and rules that conflict",
    .examples = "  regraft check my.rules                    errors, shadowed rules, overlaps, loops\n"
                "  regraft check --strict rules/\n"
                "  regraft check -r my.rules model.onnx      and the rules that compete for its nodes\n",
    .flags = FLAGS,
    .run = check,
};
