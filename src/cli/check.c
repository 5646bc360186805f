/* regraft check */
#include "cli/cli.h"

static ExitCode check(Cli *cli)
{
    Paths files;
    ExitCode code = cli_rule_files(cli, &files);
    if (code != EXIT_DONE)
        return code;
    vec_each (file, &files) {
        rg_rules *rules = cli_compile(cli, &(Paths){.items = file, .count = 1});
        if (!rules || (cli->diags->warnings && cli_value(cli, "strict")))
            code = EXIT_FAILED;
        rg_rules_free(rules);
        cli_flush(cli);
    }
    return code;
}

static const Flag FLAGS[] = {
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {.name = "strict", 0, NULL, "fail on warnings too"},
    {0},
};

const Command CHECK_COMMAND = {
    .name = "check",
    .operands = "FILE|FOLDER...",
    .summary = "report the mistakes in rule files",
    .examples = "  regraft check my.rules\n"
                "  regraft check --strict rules/\n",
    .flags = FLAGS,
    .run = check,
};
