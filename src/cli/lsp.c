/* regraft lsp */
#include "cli/cli.h"
#include "lsp/server.h"
#include "os/signals.h"

static ExitCode lsp(Cli *cli)
{
    if (cli->operands.count)
        return cli_usage(cli, "`lsp` takes no files: the editor sends them");
    os_survive_broken_pipes(true); /* the editor or a solver may go away */
    return lsp_serve(&cli->heap, cli->plugins) ? EXIT_DONE : EXIT_FAILED;
}

static const Flag FLAGS[] = {
    {.name = "stdio", 0, NULL, "talk on standard input and output, as it always does; some editors pass this"},
    {FLAG_PLUGIN},
    {0},
};

const Command LSP_COMMAND = {
    .name = "lsp",
    .operands = "",
    .summary = "run the language server, which an editor starts",
    .examples = "  regraft lsp\n",
    .flags = FLAGS,
    .run = lsp,
};
