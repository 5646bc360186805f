/* regraft list */
#include "base/file.h"
#include "cli/cli.h"
#include "cli/outline.h"

/* Files in folders are parts of a set. */
static void write_sets(Writer *out)
{
    for (const BuiltinFile *file = engine_library; file->path; file++)
        if (!strchr(file->path, '/'))
            writer_printf(out, "set %.*s\n", STR_ARG(path_stem(str_of(file->path))));
}

static ExitCode list(Cli *cli)
{
    Paths files = cli_values(cli, "rules");
    vec_each (file, &cli->operands)
        vec_push(&cli->heap, &files, *file);
    if (!files.count && !cli->plugins.count) {
        write_sets(&cli->out);
        return EXIT_DONE;
    }
    const rg_rules *rules = cli_rules(cli, &files);
    if (!rules)
        return EXIT_FAILED;
    outline_write(rules->program, &cli->out);
    return EXIT_DONE;
}

static const Flag FLAGS[] = {
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {0},
};

const Command LIST_COMMAND = {
    .name = "list",
    .operands = "[FILE...]",
    .summary = "list pipelines, passes, rules and options",
    .examples = "  regraft list                 the built-in sets\n"
                "  regraft list -r onnx         what is in one\n"
                "  regraft list -r my.rules\n",
    .flags = FLAGS,
    .run = list,
};
