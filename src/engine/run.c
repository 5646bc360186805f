/* Running rules on a graph, with what the settings ask for: verifying, the status, and why it did not end. */
#include <assert.h>

#include "check/loops/loop.h"
#include "engine/engine.h"
#include "graph/ir.h"
#include "ir/ir.h"
#include "observe/status.h"
#include "verify/verify.h"

static RunEnd run_as_set(rg_graph *graph, const RunRequest *request, Diags *diags)
{
    if (!request->settings->verify)
        return run_program(request, graph->graph, diags);
    if (!graph->verifier)
        graph->verifier = verify_new(&graph->handle.heap);
    return verify_run(graph->verifier, request, graph->graph, (VerifyPolicy){.must_check = true}, diags);
}

static Observer observe_status(rg_graph *graph, const rg_settings *settings, const Observer *next)
{
    if (!graph->status)
        graph->status = status_new(&graph->handle.heap, graph->rules->program, NULL);
    if (settings->wants_times)
        status_add_times(graph->status, graph->counts);
    Observer observer = status_observer(graph->status);
    observer.next = next;
    return observer;
}

/* The first pattern in the tree that takes the inputs of a commutative operator only in their written order. */
static const Ir *find_ordered(const Program *program, const Graph *graph, const Ir *ir)
{
    if (ir->kind == PATTERN_NODE && ir->op && ir->input_count > 1 &&
        graph->ops.ops.items[ir->op].flags & ~program->ops.ops.items[ir->op].flags & OP_COMMUTATIVE)
        return ir;
    ir_each (part, ir->parts) {
        const Ir *found = find_ordered(program, graph, part);
        if (found)
            return found;
    }
    return NULL;
}

static const Ir *find_ordered_in_rule(const Program *program, const Graph *graph, const RuleIR *rule)
{
    const Ir *found = NULL;
    for (uint32_t i = 0; !found && i < rule->roots.count; i++)
        found = find_ordered(program, graph, &rule->roots.items[i].pattern);
    for (uint32_t i = 0; !found && i < rule->clauses.count; i++)
        found = find_ordered(program, graph, &rule->clauses.items[i]);
    return found;
}

/* Rules are compiled before the graph is seen, so without `use` they do not know which of its operators commute. */
static void warn_of_missed_matches(const Program *program, const Graph *graph, Diags *diags)
{
    if (program->dialect || !graph->dialect)
        return;
    vec_each (rule, &program->rules) {
        if ((*rule)->native || (*rule)->def.module->is_spare)
            continue;
        const Ir *pattern = find_ordered_in_rule(program, graph, (*rule)->def.ir);
        if (!pattern)
            continue;
        Str name = graph->ops.ops.items[pattern->op].name;
        diag_warning(diags, ir_head(pattern, name), "this matches the inputs of `%s` only in the written order",
                     name.data);
        diag_help(diags, "add `use %s` to the rules, so that they know that it is commutative", graph->dialect->name);
        return;
    }
}

/* Whether reading the source again and running on it would show this run, and call back nothing but plug-ins. */
static bool can_replay(const rg_graph *graph)
{
    bool calls_host = graph->rules->has_callbacks && !graph->rules->plugins.count;
    return graph->source.text.data && !calls_host && !engine_fired(graph, NULL);
}

static bool check_rules_fit(const Program *program, const Graph *graph, Diags *diags)
{
    if (!graph->is_ir || !program->dialect)
        return true;
    diag_error(diags, SPAN_OF_FILE(graph->path), "this is compiler IR, but the rules are for the dialect `%s`",
               program->dialect->name);
    diag_help(diags, "name rules that `use " IR_NAME "`, such as the built-in set `llvm`");
    return false;
}

RunEnd engine_run(rg_graph *graph, const rg_settings *settings, RunHooks hooks, Diags *diags)
{
    assert(settings->rules == graph->rules);
    if (!check_rules_fit(graph->rules->program, graph->graph, diags))
        return RUN_MISUSED;
    warn_of_missed_matches(graph->rules->program, graph->graph, diags);
    RunRequest request = {
        .compiled = graph->rules->compiled,
        .settings = settings->settings,
        .observers = hooks.observers,
        .controller = hooks.controller,
        .timed = hooks.is_timed || settings->wants_times,
        .counts = graph->counts,
        .saturation = &graph->saturation,
    };
    Observer status;
    if (settings->wants_status || settings->wants_times) {
        status = observe_status(graph, settings, hooks.observers);
        request.observers = &status;
    }
    Unsettled unsettled;
    if (can_replay(graph))
        request.unsettled = &unsettled;
    RunEnd end = run_as_set(graph, &request, diags);
    if (end == RUN_UNSETTLED && request.unsettled) {
        Replay replay = engine_replay(graph, settings);
        loop_report(&replay, &unsettled, graph->graph, diags);
    }
    return end;
}

rg_status engine_status(RunEnd end)
{
    switch (end) {
    case RUN_DONE: return RG_OK;
    case RUN_UNSETTLED: return RG_UNSETTLED;
    case RUN_MISUSED: return RG_MISUSE;
    default: return RG_FAILED;
    }
}

uint64_t engine_fired(const rg_graph *graph, const char *rule)
{
    const Program *program = graph->rules->program;
    uint64_t fired = 0;
    for (size_t i = 0; i < program->rules.count; i++)
        if (!rule || str_is(program->rules.items[i]->def.name, rule))
            fired += graph->counts[i].fired;
    return fired;
}
