/* The rule files that a command is given. */
#include "cli/cli.h"

bool cli_names_rules(const char *path)
{
    return path_has_extension(path, ".rules");
}

ExitCode cli_rule_files(Cli *cli, Paths *files)
{
    FolderSearch search = {cli_names_rules, NULL, &cli->arena, cli->diags, cli_values(cli, "rules")};
    if (!search.found.count && !cli->operands.count)
        return cli_usage(cli, "`%s` needs a rule file or a folder of them", cli->command->name);
    vec_each (path, &cli->operands) {
        size_t before = search.found.count;
        if (!folder_exists(*path))
            vec_push(&cli->heap, &search.found, *path);
        else if (!folder_search(&search, *path))
            return EXIT_FAILED;
        if (search.found.count == before) {
            diag_error(cli->diags, SPAN_OF_FILE(*path), "it holds no .rules file");
            return EXIT_FAILED;
        }
    }
    *files = search.found;
    return EXIT_DONE;
}
