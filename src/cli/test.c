/* regraft test */
#include "base/printable.h"
#include "cli/cli.h"
#include "verify/rule_test.h"

typedef struct Totals {
    size_t passed, failed;
    Verifier *verifier; /* or NULL */
} Totals;

static void test_module(Cli *cli, const rg_rules *rules, const Module *module, Totals *totals)
{
    for (const Decl *decl = module->decls; decl; decl = decl->next) {
        if (decl->kind != DECL_TEST)
            continue;
        bool passed = rule_test_run(rules->program, rules->compiled, module, decl, totals->verifier, cli->diags);
        totals->passed += passed;
        totals->failed += !passed;
        if (cli_value(cli, "verbose")) {
            printable_line(&cli->out, "%-6s %s: %.*s", passed ? "ok" : "FAILED", module->source.path,
                           STR_ARG(decl->name));
        }
        cli_flush(cli);
    }
}

/* A file stands for its own tests, and a built-in set for those of all its files. */
static void test_file(Cli *cli, const char **file, Totals *totals)
{
    rg_rules *rules = cli_compile(cli, &(Paths){.items = file, .count = 1});
    cli_flush(cli);
    if (!rules) {
        totals->failed++;
        return;
    }
    const Module *root = vec_last(&rules->program->roots);
    vec_each (module, &root->visible)
        if (*module == root || root->is_builtin)
            test_module(cli, rules, *module, totals);
    rg_rules_free(rules);
}

static ExitCode test(Cli *cli)
{
    Paths files;
    ExitCode code = cli_rule_files(cli, &files);
    if (code != EXIT_DONE)
        return code;
    Totals totals = {.verifier = cli_value(cli, "no-verify") ? NULL : verify_new(&cli->heap)};
    vec_each (file, &files)
        test_file(cli, file, &totals);
    if (totals.verifier && cli_value(cli, "verbose"))
        verify_write_summary(totals.verifier, &cli->err);
    writer_printf(&cli->out, "%zu passed, %zu failed\n", totals.passed, totals.failed);
    return totals.failed ? EXIT_FAILED : EXIT_DONE;
}

static const Flag FLAGS[] = {
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {.name = "verbose", 'v', NULL, "name each test as it runs, and count the rewrites that were verified"},
    {.name = "no-verify", 0, NULL, "do not check that rewrites keep their results"},
    {0},
};

const Command TEST_COMMAND = {
    .name = "test",
    .operands = "FILE|FOLDER...",
    .summary = "run the tests inside rule files",
    .examples = "  regraft test my.rules\n"
                "  regraft test -v rules/\n",
    .flags = FLAGS,
    .runs_tests = true,
    .run = test,
};
