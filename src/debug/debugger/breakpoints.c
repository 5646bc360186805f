#include "base/printable.h"
#include "debug/debugger/session.h"
#include "formats/text/spell.h"

static const char *const KINDS[] = {
    [BREAK_RULE] = "rule", [BREAK_PASS] = "pass", [BREAK_NODE] = "node", [BREAK_CONFLICT] = "conflict"};

/* A pass that runs stops at its first step, and one that it includes at each step of its rules. */
static bool hits_pass(const DebugRun *run, const Event *step, Str name)
{
    if (str_equal(step->pass->def.name, name))
        return step->step == run->pass_position;
    vec_each (member, &step->pass->members)
        for (const Via *via = member->via; via && member->rule == step->rule; via = via->next)
            if (str_equal(via->pass->def.name, name))
                return true;
    return false;
}

static bool is_at(const Breakpoint *breakpoint, const Graph *graph, NodeId value)
{
    if (breakpoint->name.length)
        return str_equal(graph_name(graph, value), breakpoint->name);
    return graph->links[value].serial == breakpoint->serial;
}

static bool hits_node(Graph *graph, const Event *step, const Breakpoint *breakpoint)
{
    IdVec sources = {0};
    nodes_of_step(graph, step, &sources);
    bool is_hit = false;
    vec_each (value, &sources)
        is_hit |= is_at(breakpoint, graph, *value);
    vec_free(graph->heap, &sources);
    return is_hit;
}

/* Counts the other rules of the pass that would fire at the step's node, and names them if there is an `out`. */
static uint32_t find_rivals(DebugRun *run, Graph *graph, const Event *step, Writer *out)
{
    Candidates candidates = tree_lookup(&run->replay.compiled->trees[step->pass->def.index], graph, step->node);
    Examiner *examiner = debug_run_examiner(run, graph, step);
    uint32_t count = 0;
    for (uint32_t i = 0; i < candidates.count; i++) {
        const Rule *rule = step->pass->members.items[candidates.members[i]].rule;
        if (rule == step->rule || rule->native || !step->enabled[candidates.members[i]] ||
            debug_run_is_off(run, step->pass, rule) ||
            examine(examiner, rule, step->node, FINDING_UNWORDED).kind != FINDING_MATCHES)
            continue;
        if (out)
            printable_printf(out, "%s%s", count ? ", " : " with ", rule->def.name.data);
        count++;
    }
    examiner_end(examiner);
    return count;
}

static bool hits(DebugRun *run, Graph *graph, const Event *step, const Breakpoint *breakpoint)
{
    switch (breakpoint->kind) {
    case BREAK_RULE: return str_equal(step->rule->def.name, breakpoint->name);
    case BREAK_PASS: return hits_pass(run, step, breakpoint->name);
    case BREAK_NODE: return hits_node(graph, step, breakpoint);
    default: return step->node && find_rivals(run, graph, step, NULL);
    }
}

const Breakpoint *breakpoints_hit(DebugRun *run, Graph *graph, const Event *step)
{
    vec_each (breakpoint, &run->debugger->breakpoints)
        if (hits(run, graph, step, breakpoint))
            return breakpoint;
    return NULL;
}

static void write_breakpoint(Writer *out, const Breakpoint *breakpoint)
{
    writer_printf(out, "breakpoint %u: %s", breakpoint->number, KINDS[breakpoint->kind]);
    if (breakpoint->kind == BREAK_CONFLICT)
        return;
    writer_char(out, ' ');
    if (breakpoint->serial)
        writer_printf(out, "%%%u", breakpoint->serial);
    else if (breakpoint->kind == BREAK_NODE)
        spell_name(out, breakpoint->name);
    else
        printable_write(out, breakpoint->name);
}

void breakpoints_write_hit(Debugger *debugger, const Breakpoint *breakpoint)
{
    write_breakpoint(debugger->out, breakpoint);
    if (breakpoint->kind == BREAK_CONFLICT && debugger->next->node)
        find_rivals(debugger->run, debugger->graph, debugger->next, debugger->out);
    writer_char(debugger->out, '\n');
}

void breakpoints_write(const Debugger *debugger)
{
    vec_each (breakpoint, &debugger->breakpoints) {
        write_breakpoint(debugger->out, breakpoint);
        writer_char(debugger->out, '\n');
    }
}

static bool aim_in(Debugger *debugger, Graph *graph, Suggestion *name, Breakpoint *breakpoint)
{
    graph_track(graph);
    NodeId value = nodes_find(graph, name->wrong, name);
    name->best = arena_str(&debugger->scratch, name->best);
    breakpoint->name = arena_str(&debugger->arena, graph_name(graph, value));
    breakpoint->serial = breakpoint->name.length ? 0 : graph->links[value].serial;
    return value;
}

/* A node that is gone, or yet to come, can be run back or on to. */
static bool aim_at_node(Debugger *debugger, Suggestion *name, Breakpoint *breakpoint)
{
    if (aim_in(debugger, debugger->graph, name, breakpoint))
        return true;
    breakpoint->serial = nodes_serial_of(debugger->graph, name->wrong);
    if (breakpoint->serial || !debugger->position)
        return breakpoint->serial;
    DebugRun start;
    debug_run_to_start(debugger, &start);
    bool is_found = start.result.graph && aim_in(debugger, start.result.graph, name, breakpoint);
    debug_run_close(&start);
    return is_found;
}

static bool aim(Debugger *debugger, BreakKind kind, Suggestion *name, Breakpoint *breakpoint)
{
    *breakpoint = (Breakpoint){.kind = kind};
    if (kind == BREAK_NODE)
        return aim_at_node(debugger, name, breakpoint);
    if (kind == BREAK_CONFLICT) {
        suggestion_offer(name, str_of(KINDS[kind]));
        return str_is(name->wrong, KINDS[kind]);
    }
    breakpoint->name = arena_str(&debugger->arena, name->wrong);
    return arguments_find_def(debugger, 1U << (kind == BREAK_RULE ? DECL_RULE : DECL_PASS), name->wrong, name);
}

/* With two arguments, the first says what the second is. */
static bool read_breakpoint(Debugger *debugger, const Str *arguments, Breakpoint *breakpoint)
{
    static const BreakKind ORDER[] = {BREAK_CONFLICT, BREAK_RULE, BREAK_PASS, BREAK_NODE};
    bool has_kind = arguments[1].length;
    Suggestion name = {.wrong = arguments[has_kind]};
    const char *what = has_kind ? NULL : "rule, pass or node";
    for (size_t i = has_kind; i < COUNT_OF(ORDER); i++) {
        if (has_kind && !str_is(arguments[0], KINDS[ORDER[i]]))
            continue;
        if (has_kind)
            what = KINDS[ORDER[i]];
        if (aim(debugger, ORDER[i], &name, breakpoint))
            return true;
    }
    if (what) {
        diag_error(debugger->diags, (Span){0}, "there is no %s `%.*s`", what, STR_ARG(name.wrong));
        diag_suggest(debugger->diags, &name);
    } else {
        diag_error(debugger->diags, (Span){0}, "`break` takes NAME, `rule` NAME, `pass` NAME or `node` NAME");
    }
    return false;
}

void breakpoints_add(Debugger *debugger, const Str *arguments)
{
    Breakpoint breakpoint;
    if (!arguments[0].length) {
        breakpoints_write(debugger);
        if (!debugger->breakpoints.count)
            writer_text(debugger->out, "there are no breakpoints\n");
    } else if (read_breakpoint(debugger, arguments, &breakpoint)) {
        breakpoint.number = ++debugger->last_breakpoint;
        vec_push(debugger->heap, &debugger->breakpoints, breakpoint);
        write_breakpoint(debugger->out, &breakpoint);
        writer_char(debugger->out, '\n');
    }
}

void breakpoints_delete(Debugger *debugger, const Str *arguments)
{
    uint64_t number = 0;
    if (arguments[0].length && !arguments_read_number(debugger, arguments[0], &number))
        return;
    size_t kept = 0;
    vec_each (breakpoint, &debugger->breakpoints)
        if (arguments[0].length && breakpoint->number != number)
            debugger->breakpoints.items[kept++] = *breakpoint;
    if (arguments[0].length && kept == debugger->breakpoints.count)
        diag_error(debugger->diags, (Span){0}, "there is no breakpoint %s", arguments[0].data);
    debugger->breakpoints.count = kept;
}
