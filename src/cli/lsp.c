/* regraft lsp */
#include "cli/cli.h"
#include "lsp/server.h"
#include "os/signals.h"
#include "os/thread.h"

typedef struct Extender {
    Plugins plugins;
    Mutex lock; /* an entry point need not be safe on several threads */
} Extender;

/* Each entry point has been tried before the server started, and what it said then has been printed. */
static bool extend(void *context, rg_rules *rules)
{
    Extender *extender = context;
    rg_log *log = rg_log_new();
    if (!log)
        return false;
    os_mutex_lock(&extender->lock);
    vec_each (plugin, &extender->plugins)
        plugin->description->extend(rules, log);
    os_mutex_unlock(&extender->lock);
    rg_log_free(log);
    return !rules->handle.exhausted;
}

static ExitCode lsp(Cli *cli)
{
    if (cli->operands.count)
        return cli_usage(cli, "`lsp` takes no files: the editor sends them");
    os_survive_broken_pipes(true); /* the editor or a solver may go away */
    Extender extender = {.plugins = cli->plugins};
    os_mutex_init(&extender.lock);
    return lsp_serve(&cli->heap, (Extension){extend, &extender}) ? EXIT_DONE : EXIT_FAILED;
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
