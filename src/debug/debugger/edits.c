/* The commands that make the run differ. Each adds an edit and runs again, so that there is one way to any place. */
#include "base/printable.h"
#include "debug/debugger/session.h"

static void forget_whole_steps(Debugger *debugger, uint64_t position)
{
    size_t kept = 0;
    vec_each (step, &debugger->whole_steps)
        if (step->position < position)
            debugger->whole_steps.items[kept++] = *step;
    debugger->whole_steps.count = kept;
}

/* An interrupted `back` may have stopped short of some edits, which are brought to the position first. */
static void add_edit(Debugger *debugger, EditKind kind, Str name, uint32_t serial)
{
    edits_rewind(debugger, debugger->position);
    forget_whole_steps(debugger, debugger->position);
    Edit edit = {kind, debugger->position, arena_str(&debugger->arena, name), .serial = serial};
    vec_push(debugger->heap, &debugger->edits, edit);
}

void edits_start(Debugger *debugger)
{
    vec_each (def, &debugger_program(debugger)->defs)
        if (debugger->replay.settings->disabled[(*def)->id])
            add_edit(debugger, EDIT_DISABLE, (*def)->name, 0);
}

void edits_rewind(Debugger *debugger, uint64_t position)
{
    size_t kept = 0;
    vec_each (edit, &debugger->edits) {
        bool is_undone = edit->kind == EDIT_APPLY && edit->position >= position;
        if (is_undone || edit->position > position)
            forget_whole_steps(debugger, position);
        if (is_undone) {
            printable_line(debugger->out, "undid `apply %.*s` at step %llu", STR_ARG(edit->name),
                           (unsigned long long)edit->position + 1);
        } else {
            edit->position = MIN(edit->position, position);
            debugger->edits.items[kept++] = *edit;
        }
    }
    debugger->edits.count = kept;
}

void edits_drop_failed(Debugger *debugger)
{
    DebugRun *run = debugger->run;
    size_t kept = 0, taken = run->next_edit;
    for (size_t i = 0; i < debugger->edits.count; i++) {
        Edit edit = debugger->edits.items[i];
        if (edit.kind != EDIT_APPLY || edit.has_fired || (i >= taken && debugger->next)) {
            debugger->edits.items[kept++] = edit;
            continue;
        }
        diag_warning(debugger->diags, (Span){0}, "`%.*s` cannot be applied at step %llu, so that `apply` is dropped",
                     STR_ARG(edit.name), (unsigned long long)edit.position + 1);
        run->next_edit -= i < taken;
    }
    debugger->edits.count = kept;
}

void edits_write(const Debugger *debugger)
{
    static const char *const VERBS[] = {
        [EDIT_DISABLE] = "disabled from", [EDIT_ENABLE] = "enabled from", [EDIT_APPLY] = "applied at"};
    vec_each (edit, &debugger->edits) {
        printable_line(debugger->out, "%.*s is %s step %llu", STR_ARG(edit->name), VERBS[edit->kind],
                       (unsigned long long)edit->position + 1);
    }
}

static bool cannot_apply_here(Debugger *debugger, const char *why, const char *command)
{
    diag_error(debugger->diags, (Span){0}, "`apply` replaces the next step at a node, but %s", why);
    diag_help(debugger->diags, "move there with `%s`", command);
    return false;
}

static bool can_apply(Debugger *debugger, const Rule *rule, NodeId value)
{
    if (!debugger->next)
        return cannot_apply_here(debugger, "the run has ended", "back");
    if (!debugger->next->node)
        return cannot_apply_here(debugger, "the next one works on the whole graph", "step");
    Examiner *examiner = debug_run_examiner(debugger->run, debugger->graph, debugger->next);
    Finding finding = examine(examiner, rule, value, FINDING_FAR);
    examiner_end(examiner);
    if (finding.outcome == OUTCOME_READY)
        return true;
    if (finding.outcome == OUTCOME_ERROR)
        finding.reason = str_of("its result is an error");
    diag_error(debugger->diags, (Span){0}, "`%s` cannot be applied there: %.*s", rule->def.name.data,
               STR_ARG(finding.reason));
    diag_help(debugger->diags, "`why` gives the details, and `matches` lists the rules that apply");
    return false;
}

void edits_apply(Debugger *debugger, const Str *arguments)
{
    const Rule *rule = arguments_find_rule(debugger, arguments[0]);
    if (!rule)
        return;
    NodeId value = arguments_find_node(debugger, arguments[1]);
    if (!value || !can_apply(debugger, rule, value))
        return;
    add_edit(debugger, EDIT_APPLY, rule->def.name, debugger->graph->links[value].serial);
    debug_run_again(debugger, debugger->position + 1);
    debugger->goal.shown_from = debugger->position;
}

static void turn(Debugger *debugger, Str name, EditKind kind)
{
    Suggestion suggestion = {.wrong = name};
    if (!arguments_find_def(debugger, 1U << DECL_RULE | 1U << DECL_PASS, name, &suggestion)) {
        diag_error(debugger->diags, (Span){0}, "there is no rule or pass `%.*s`", STR_ARG(name));
        diag_suggest(debugger->diags, &suggestion);
        return;
    }
    EditKind state = EDIT_ENABLE;
    vec_each (edit, &debugger->edits)
        if (edit->kind != EDIT_APPLY && str_equal(edit->name, name))
            state = edit->kind;
    if (state == kind) {
        printable_line(debugger->out, "%.*s is %s", STR_ARG(name),
                       kind == EDIT_ENABLE ? "not disabled" : "disabled already");
        return;
    }
    add_edit(debugger, kind, name, 0);
    debug_run_again(debugger, debugger->position);
    debugger->goal.shown_from = debugger->position; /* nothing is shown but what comes next */
}

void edits_disable(Debugger *debugger, const Str *arguments)
{
    turn(debugger, arguments[0], EDIT_DISABLE);
}

void edits_enable(Debugger *debugger, const Str *arguments)
{
    turn(debugger, arguments[0], EDIT_ENABLE);
}
