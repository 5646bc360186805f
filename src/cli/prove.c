/* regraft prove */
#include "base/file.h"
#include "base/printable.h"
#include "cli/cli.h"
#include "cli/progress.h"
#include "os/signals.h"
#include "prove/schedule.h"

typedef struct Session {
    Cli *cli;
    Prover prover;
    const SolverProgram *solver;
    size_t threads;
    size_t counts[VERDICT_KINDS];
} Session;

static bool is_chosen(const Settings *settings, const Rule *rule)
{
    vec_each (pass, &settings->program->passes)
        if (settings->chosen[(*pass)->def.id] && pass_has_rule(*pass, rule))
            return true;
    return !settings->has_chosen || settings->chosen[rule->def.id];
}

/* A file stands for its own rules, and a built-in set for those of all its files. */
static Theorems theorems_of(Heap *heap, const Settings *settings)
{
    const Program *program = settings->program;
    const Module *root = vec_last(&program->roots);
    Theorems theorems = {0};
    vec_each (analysis, &program->analyses)
        if ((*analysis)->claim)
            vec_push(heap, &theorems, &(*analysis)->def);
    vec_each (rule, &program->rules) {
        const Module *module = (*rule)->def.module;
        if (module && (module == root || root->is_builtin || settings->has_chosen) && is_chosen(settings, *rule))
            vec_push(heap, &theorems, &(*rule)->def);
    }
    return theorems;
}

static void write_verdict(Session *session, const Def *theorem, const ProofResult *verdict)
{
    Cli *cli = session->cli;
    session->counts[verdict->kind]++;
    printable_line(&cli->out, "%s %s: %s", VERDICT_NAMES[verdict->kind], theorem->name.data, verdict->reason);
    if (verdict->test)
        printable_line(&cli->out, "    %s", verdict->test);
    if (verdict->failure)
        diag_error(cli->diags, (Span){0}, "%s", verdict->failure);
    os_survive_broken_pipes(false);
    writer_flush(&cli->out);
    os_survive_broken_pipes(true);
}

static bool prove_all(Session *session, Heap *heap)
{
    Cli *cli = session->cli;
    Theorems *theorems = heap_new(heap, Theorems, 1);
    *theorems = theorems_of(heap, session->prover.settings);
    Schedule *schedule = schedule_start(heap, &session->prover, session->solver, theorems, session->threads);
    if (!schedule)
        diag_error(cli->diags, (Span){0}, "cannot start a thread");
    Progress progress = progress_start(&cli->err, theorems->count);
    for (size_t next = 0; schedule && next < theorems->count;) {
        const ProofResult *verdict = schedule_await(schedule, next);
        if (verdict)
            progress_erase(&progress);
        else
            progress_draw(&progress, schedule_finished(schedule), session->counts[VERDICT_REFUTED],
                          theorems->items[next]->name.data);
        writer_flush(&cli->err);
        if (verdict)
            write_verdict(session, theorems->items[next++], verdict);
    }
    return !cli->diags->errors;
}

static ExitCode prove_file(Session *session, const char **file)
{
    Cli *cli = session->cli;
    const rg_rules *rules = cli_rules(cli, &(Paths){.items = file, .count = 1});
    const rg_settings *settings;
    if (!rules)
        return EXIT_FAILED;
    ExitCode code = cli_settings(cli, rules, &settings);
    if (code != EXIT_DONE)
        return code;
    session->prover.compiled = rules->compiled;
    session->prover.settings = settings->settings;
    session->prover.elements = engine_element_rules(&cli->heap, rules->program, cli->diags);
    cli_flush(cli);
    Heap *heap = heap_child(&cli->heap);
    os_survive_broken_pipes(true);
    bool is_done = prove_all(session, heap);
    heap_close(heap);
    os_survive_broken_pipes(false);
    return is_done ? EXIT_DONE : EXIT_FAILED;
}

static ExitCode prepare(Session *session)
{
    Cli *cli = session->cli;
    session->prover =
        (Prover){.seconds = PROVER_SECONDS, .max_bits = PROVER_BITS, .query_folder = cli_value(cli, "smt")};
    if (cli_read_number(cli, "timeout", &session->prover.seconds) != EXIT_DONE ||
        cli_read_number(cli, "bits", &session->prover.max_bits) != EXIT_DONE ||
        cli_read_jobs(cli, &session->threads) != EXIT_DONE)
        return EXIT_USAGE;
    if (session->prover.seconds == 0)
        return cli_usage(cli, "`--timeout` must be more than 0");
    const char *folder = session->prover.query_folder;
    if (folder && file_exists(folder) && !folder_exists(folder))
        return cli_usage(cli, "`--smt` takes a folder, and `%s` is a file", folder);
    if (folder && !file_check_written(file_make_folder(&cli->heap, folder), folder, cli->diags))
        return EXIT_FAILED;
    session->solver = solver_find();
    if (session->solver)
        return EXIT_DONE;
    diag_error(cli->diags, (Span){0}, "`prove` needs an SMT solver, and neither `bitwuzla` nor `z3` is on the PATH");
    diag_help(cli->diags, "install z3 with `apt install z3`, `brew install z3` or `pip install z3-solver`");
    return EXIT_FAILED;
}

static ExitCode run(Cli *cli)
{
    Paths files;
    Session session = {.cli = cli};
    ExitCode code = cli_rule_files(cli, &files);
    if (code == EXIT_DONE)
        code = prepare(&session);
    if (code != EXIT_DONE)
        return code;
    vec_each (file, &files) {
        ExitCode proved = prove_file(&session, file);
        code = MAX(code, proved);
        cli_flush(cli);
    }
    const size_t *counts = session.counts;
    for (size_t kind = 0; kind < VERDICT_KINDS && code == EXIT_DONE; kind++)
        writer_printf(&cli->err, "%zu %s%s", counts[kind], VERDICT_NAMES[kind], kind + 1 < VERDICT_KINDS ? ", " : "\n");
    bool is_incomplete = counts[VERDICT_UNKNOWN] || counts[VERDICT_UNSUPPORTED];
    if (counts[VERDICT_REFUTED] || (is_incomplete && cli_value(cli, "strict")))
        return MAX(code, EXIT_FAILED);
    return code;
}

static const Flag FLAGS[] = {
    {FLAG_RULES},
    {FLAG_INCLUDE},
    {FLAG_PLUGIN},
    {.name = "strict", 0, NULL, "fail unless all are proved, not only if one is refuted"},
    {.name = "only", 0, "NAME", "prove only this rule, family or pass; repeatable", true},
    {.name = "set", 0, "OPTION=VALUE", "set an option that a rule file declares; repeatable", true},
    {.name = "timeout", 0, "SECONDS", "give the solver this long for each query; by default 30"},
    {.name = "bits", 0, "N", "leave out the types of more than N bits, for a quick first look"},
    {.name = "jobs", 'j', "N", "prove N rules at once; by default, one for each core"},
    {.name = "smt", 0, "DIR", "keep the queries in this folder"},
    {0},
};

const Command PROVE_COMMAND = {
    .name = "prove",
    .operands = "FILE|FOLDER...",
    .summary = "prove rules for all inputs, or find a counterexample",
    .examples = "  regraft prove my.rules\n"
                "  regraft prove --strict --timeout 60 rules/\n",
    .flags = FLAGS,
    .run = run,
};
