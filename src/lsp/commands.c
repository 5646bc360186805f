#include "lsp/commands.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/printable.h"
#include "lsp/runs.h"
#include "lsp/uri.h"
#include "prove/schedule.h"
#include "verify/rule_test.h"

typedef struct Invocation {
    Request *request;
    Loaded loaded; /* and compiled */
    Str name;
    int64_t line; /* tells tests of one name apart */
    Writer text;  /* for the user */
} Invocation;

typedef struct Action {
    const char *name;
    bool (*run)(Invocation *invocation);
} Action;

static bool fail_with(Invocation *invocation, const Diags *diags)
{
    vec_each (diagnostic, &diags->items)
        if (diagnostic->severity == SEVERITY_ERROR)
            writer_str(&invocation->text, writer_contents(&diagnostic->text));
    return false;
}

static bool fail_to_find(Invocation *invocation, const char *what)
{
    printable_line(&invocation->text, "there is no %s `%s` in this file", what, invocation->name.data);
    return false;
}

/* Tests */

/* Of several with that name, the one nearest to the line. */
static const Decl *find_test(const Invocation *invocation)
{
    const Decl *nearest = NULL;
    int64_t least = INT64_MAX;
    for (const Decl *decl = invocation->loaded.module->decls; decl; decl = decl->next) {
        if (decl->kind != DECL_TEST || !str_equal(decl->name, invocation->name))
            continue;
        uint32_t line, column;
        span_position(decl->span, &line, &column);
        int64_t distance = llabs((int64_t)line - 1 - invocation->line);
        if (distance < least) {
            nearest = decl;
            least = distance;
        }
    }
    return nearest;
}

static bool run_test(Invocation *invocation)
{
    const Loaded *loaded = &invocation->loaded;
    const Decl *test = find_test(invocation);
    if (!test)
        return fail_to_find(invocation, "test");
    Verifier *verifier = verify_new(invocation->request->heap);
    if (!rule_test_run(loaded->program, loaded->rules->compiled, loaded->module, test, verifier, loaded->diags))
        return fail_with(invocation, loaded->diags);
    printable_line(&invocation->text, "the test \"%s\" passed", invocation->name.data);
    return true;
}

/* Proofs */

/* For each of the program's rules, whether it is the one that is named, or a member of that family. NULL if none. */
static const bool *find_rules(Invocation *invocation)
{
    const Program *program = invocation->loaded.program;
    const Module *module = invocation->loaded.module;
    const Def *def = program_lookup(program, module, NAMES_RULE, invocation->name);
    if (!def || def->module != module)
        def = program_lookup(program, module, NAMES_STEP, invocation->name);
    if (!def || def->module != module || !def->decl || (def->kind != DECL_RULE && def->decl->kind != DECL_FAMILY))
        return NULL;
    bool *is_named = heap_new(invocation->request->heap, bool, program->rules.count);
    vec_each (rule, &program->rules)
        is_named[(*rule)->def.index] =
            (*rule)->def.module == module && (*rule)->def.decl->span.offset == def->decl->span.offset;
    return is_named;
}

static Prover *new_prover(Invocation *invocation)
{
    Request *request = invocation->request;
    const Program *program = invocation->loaded.program;
    Prover *prover = heap_new(request->heap, Prover, 1);
    *prover = (Prover){invocation->loaded.rules->compiled, .settings = settings_new(request->heap, program),
                       PROVER_SECONDS, PROVER_BITS, .is_cancelled = &request->is_cancelled};
    prover->elements = engine_element_rules(request->heap, program, invocation->loaded.diags);
    return prover;
}

/* The claims of analyses come first, since rules may rest on them. */
static Theorems *list_theorems(Heap *heap, const Program *program, const bool *is_named)
{
    Theorems *theorems = heap_new(heap, Theorems, 1);
    vec_each (analysis, &program->analyses)
        if ((*analysis)->claim)
            vec_push(heap, theorems, &(*analysis)->def);
    vec_each (rule, &program->rules)
        if (is_named[(*rule)->def.index])
            vec_push(heap, theorems, &(*rule)->def);
    return theorems;
}

static bool write_verdicts(Invocation *invocation, Schedule *schedule, const Theorems *theorems)
{
    bool are_proved = true;
    for (size_t i = 0; i < theorems->count; i++) {
        const ProofResult *verdict = NULL;
        while (!verdict && !invocation->request->is_cancelled)
            verdict = schedule_await(schedule, i);
        if (!verdict)
            return false;
        const Def *theorem = theorems->items[i];
        if (theorem->kind != DECL_RULE)
            continue;
        printable_line(&invocation->text, "%s %s: %s", VERDICT_NAMES[verdict->kind], theorem->name.data,
                       verdict->reason);
        if (verdict->test)
            printable_line(&invocation->text, "    %s", verdict->test);
        are_proved &= verdict->kind == VERDICT_PROVED;
    }
    return are_proved;
}

static bool prove_rule(Invocation *invocation)
{
    const bool *is_named = find_rules(invocation);
    if (!is_named)
        return fail_to_find(invocation, "rule");
    const SolverProgram *solver = solver_find();
    if (!solver) {
        writer_text(&invocation->text, "a proof needs an SMT solver, and neither `bitwuzla` nor `z3` is on the PATH");
        return false;
    }
    const Prover *prover = new_prover(invocation);
    Heap *heap = heap_child(invocation->request->heap);
    const Theorems *theorems = list_theorems(heap, invocation->loaded.program, is_named);
    Schedule *schedule = schedule_start(heap, prover, solver, theorems, MAX(os_core_count() / 2, 1));
    if (!schedule)
        writer_text(&invocation->text, "cannot start a thread");
    bool is_proved = schedule && write_verdicts(invocation, schedule, theorems);
    heap_close(heap);
    return is_proved;
}

/* Why a rule did not fire */

static bool explain_rule(Invocation *invocation)
{
    Request *request = invocation->request;
    Question question = {.rules = find_rules(invocation)};
    if (!question.rules)
        return fail_to_find(invocation, "rule");
    if (!request->workspace->configuration.graph) {
        writer_text(&invocation->text, "the setting `graph` names no graph");
        return false;
    }
    SampleRun run = runs_start(request, invocation->loaded.rules, &question);
    if (run.survey)
        survey_write(run.survey, run.graph->graph, &invocation->text);
    if (run.end == RUN_STOPPED)
        writer_printf(&invocation->text, "the run was stopped after %d s\n", RUN_SECONDS);
    return run.end == RUN_DONE || fail_with(invocation, run.diags);
}

/* The request */

static const Action ACTIONS[] = {
    {COMMAND_TEST, run_test}, {COMMAND_PROVE, prove_rule}, {COMMAND_EXPLAIN, explain_rule}};

static const Action *find_action(Request *request)
{
    Str name;
    if (!request_string(request, request->params, "command", &name))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++)
        if (str_is(name, ACTIONS[i].name))
            return &ACTIONS[i];
    request_fail(request, LSP_INVALID_PARAMS, "there is no command `%s`", name.data);
    return NULL;
}

/* Returns the path of the file. */
static const char *read_arguments(Request *request, Invocation *invocation)
{
    const Json *list = request_get(request, request->params, "arguments");
    if (!list || list->kind != JSON_LIST || list->count < 2 || list[1].kind != JSON_STRING ||
        list[2].kind != JSON_STRING || (list->count > 2 && list[3].kind != JSON_NUMBER)) {
        request_fail(request, LSP_INVALID_PARAMS, "the arguments are a URI, a name, and perhaps a line");
        return NULL;
    }
    Str uri;
    request_string(request, &list[1], "", &uri);
    request_string(request, &list[2], "", &invocation->name);
    if (list->count > 2 && !request_integer(request, &list[3], "", &invocation->line))
        return NULL;
    return uri_to_path(&request->arena, uri);
}

/* Many editors show only a message's first lines, so the log gets it too. */
static void show(Request *request, bool is_good, Str text)
{
    text.length -= str_ends_with(text, str_of("\n"));
    request_tell_user(request, "window/showMessage", is_good ? MESSAGE_INFO : MESSAGE_WARNING, text);
    request_tell_user(request, "window/logMessage", MESSAGE_INFO, text);
    writer_printf(&request->result, "{\"ok\":%s,\"message\":", is_good ? "true" : "false");
    json_write_string(&request->result, text);
    writer_char(&request->result, '}');
}

static void execute(Request *request)
{
    Invocation invocation = {request, .text = writer_to_memory(request->heap)};
    const Action *action = find_action(request);
    const char *path = read_arguments(request, &invocation);
    if (request->error)
        return;
    Loaded loaded = invocation.loaded = workspace_load(request->workspace, request->heap, path);
    bool is_good =
        engine_compile(loaded.rules, loaded.diags) ? action->run(&invocation) : fail_with(&invocation, loaded.diags);
    if (!request->is_cancelled)
        show(request, is_good, writer_contents(&invocation.text));
}

void commands_execute(Request *request)
{
    if (find_action(request))
        request->work = execute;
}
