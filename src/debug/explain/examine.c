#include "debug/explain/examine.h"

#include "base/printable.h"

struct Examiner {
    const Compiled *annotated;
    Graph *graph;
    Probe *probe;
    Arena words, scratch;
    Writer text;
    const Event *moment;
    const Pass *entered;
    bool knows_twins;   /* `cse` has been shown the nodes since then */
    const Pass **homes; /* for each rule, once it is known */
    bool *all_enabled;  /* for the members of any pass */
};

Examiner *examiner_new(const Compiled *annotated, Graph *graph, const Val *options)
{
    Heap *heap = graph->heap;
    size_t max_members = 0;
    vec_each (pass, &annotated->program->passes)
        max_members = MAX(max_members, (*pass)->members.count);
    Examiner *examiner = heap_new(heap, Examiner, 1);
    *examiner = (Examiner){annotated,
                           graph,
                           probe_new(annotated, graph, options),
                           {.heap = heap},
                           {.heap = heap},
                           writer_to_memory(heap),
                           .homes = heap_new(heap, const Pass *, annotated->program->rules.count),
                           .all_enabled = memset(heap_new(heap, bool, max_members), true, max_members)};
    arena_alloc(&examiner->scratch, 1, 1); /* so that it keeps its first chunk */
    return examiner;
}

void examiner_begin(Examiner *examiner, const Event *moment)
{
    graph_track(examiner->graph);
    examiner->moment = moment;
}

void examiner_end(Examiner *examiner)
{
    if (examiner->entered)
        probe_leave(examiner->probe);
    examiner->entered = NULL;
    examiner->knows_twins = false;
}

static bool has_member(const Pass *pass, const bool *enabled, const Rule *rule)
{
    for (size_t i = 0; i < pass->members.count; i++)
        if (pass->members.items[i].rule == rule && (!enabled || enabled[i]))
            return true;
    return false;
}

const Pass *examiner_home(const Program *program, const Rule *rule)
{
    vec_each (pass, &program->passes)
        if (has_member(*pass, NULL, rule))
            return *pass;
    return NULL;
}

bool examiner_is_running(const Examiner *examiner, const Rule *rule)
{
    return examiner->moment && has_member(examiner->moment->pass, examiner->moment->enabled, rule);
}

static const bool *enabled_in(const Examiner *examiner, const Pass *pass)
{
    if (examiner->moment && examiner->moment->pass == pass)
        return examiner->moment->enabled;
    return examiner->all_enabled;
}

/* Where a rule that is not running is tried: in the first pass that has it, or else in any. */
static const Pass *home_of(Examiner *examiner, const Rule *rule)
{
    const Program *program = examiner->annotated->program;
    const Pass **home = &examiner->homes[rule->def.index];
    if (!*home)
        *home = examiner_home(program, rule);
    if (!*home)
        *home = program->passes.items[0];
    return *home;
}

static void enter_pass_of(Examiner *examiner, const Rule *rule, bool is_running)
{
    const Pass *pass = is_running ? examiner->moment->pass : home_of(examiner, rule);
    if (pass == examiner->entered)
        return;
    examiner_end(examiner);
    examiner->entered = pass;
    probe_enter(examiner->probe, pass, enabled_in(examiner, pass));
}

/* `cse` knows only the nodes that it has been tried on. */
static void show_twins(Examiner *examiner, const Rule *cse)
{
    IdVec values = nodes_all(examiner->graph);
    vec_each (value, &values)
        probe_try(examiner->probe, cse, *value);
    vec_free(examiner->graph->heap, &values);
    examiner->knows_twins = true;
}

typedef struct Bar {
    const char *reason; /* NULL if there is none */
    const Pass *pass;
    uint32_t condition; /* counted from 1 */
} Bar;

static Bar find_where(Examiner *examiner, const Rule *rule, NodeId value, bool is_running)
{
    const Pass *pass = examiner->entered, *excluding = NULL;
    const IdVec *wheres = is_running ? examiner->moment->wheres : &(IdVec){0};
    vec_each (where, wheres)
        if (!probe_holds(examiner->probe, *where, value))
            return (Bar){"the `where` of a step of the pipeline excludes the node", NULL, *where + 1};
    for (uint32_t i = 0; i < pass->members.count; i++) {
        if (pass->members.items[i].rule != rule || (is_running && !examiner->moment->enabled[i]))
            continue;
        excluding = probe_excluded_by(examiner->probe, i, value);
        if (!excluding)
            break;
    }
    if (!excluding)
        return (Bar){0};
    return (Bar){"the node is excluded by the `where` of ", excluding, excluding->where};
}

static bool is_dead(Graph *graph, NodeId value)
{
    if (graph_producer(graph, value) != value)
        return !graph_use_count(graph, value);
    return !graph_is_used(graph, value) && !graph_is_effect(graph, value);
}

/* What would keep the driver from trying the rule there. */
static Bar find_bar(Examiner *examiner, const Rule *rule, NodeId value, bool is_running)
{
    Graph *graph = examiner->graph;
    NodeId node = graph_producer(graph, value);
    if (graph_op(graph, node) == OP_INPUT)
        return (Bar){.reason = "an input is not rewritten"};
    if (graph_region(graph, graph_outermost(graph, graph->infos[node].region))->foreign)
        return (Bar){.reason = "it is in a local function that uses other operator versions"};
    if (is_dead(graph, value))
        return (Bar){.reason = "nothing reads the value"};
    return find_where(examiner, rule, value, is_running);
}

/* `$f(...) if f in [Conv, Gemm]` says in a condition what other rules say in their pattern. Gives the operator that
 * failed such a test, or 0. */
static OpId rejected_operator(const Graph *graph, const Trial *trial)
{
    const Miss *miss = &trial->miss;
    if (miss->kind == MISS_REFUSED && miss->note && miss->note->kind == NOTE_REST && !miss->note->ir->op &&
        graph_arity(graph, miss->found.id) > miss->note->ir->input_count)
        return graph_op(graph, miss->found.id);
    const Evaluation *parts = trial->evaluations.items;
    bool is_test = trial->miss.kind == MISS_GOAL && trial->evaluations.count > 1 &&
                   (parts[0].note->ir->kind == IR_BINARY || parts[0].note->ir->kind >= IR_CALL) &&
                   parts[1].value.kind == VAL_OP;
    return is_test ? parts[1].value.id : 0;
}

static bool has_constant_inputs(const Graph *graph, NodeId node)
{
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        if (graph_operand(graph, node, i) && !graph_constant(graph, graph_operand(graph, node, i)))
            return false;
    return graph_op(graph, node) >= OP_FIRST;
}

static Finding classify(const Graph *graph, const Rule *rule, NodeId value, const Trial *trial)
{
    if (trial->outcome >= OUTCOME_READY)
        return (Finding){FINDING_MATCHES, rule, .outcome = trial->outcome};
    OpId rejected = rejected_operator(graph, trial);
    Finding finding = {FINDING_FAR, rule, trial->outcome, .progress = trial->progress};
    bool is_near = trial->is_near;
    if (rejected) {
        finding.outcome = OUTCOME_NO_MATCH;
        finding.progress = 1;
        is_near = rejected != graph_op(graph, graph_producer(graph, value));
    }
    if (is_near || (rule_has(rule, NATIVE_EVALUATES) && has_constant_inputs(graph, value)))
        finding.kind = FINDING_MISS;
    return finding;
}

static Str take_text(Examiner *examiner)
{
    return writer_take(&examiner->text, &examiner->words);
}

static const char *native_reason(const Finding *finding)
{
    if (rule_has(finding->rule, NATIVE_MERGES))
        return "there is no equal node to merge it with, or the node is impure";
    if (!rule_has(finding->rule, NATIVE_EVALUATES))
        return "the node does not call a local function";
    if (finding->kind == FINDING_FAR)
        return "the node is not an operator whose inputs are all constants";
    return "its inputs are constants, but it is impure or `nofold`, cannot be "
           "evaluated, or has a result that would bloat the file";
}

static void word_miss(Examiner *examiner, const Scribe *scribe, const Trial *trial, Finding *finding)
{
    const Notes *notes = examiner->annotated->notes;
    if (!trial->miss.kind) {
        finding->reason = str_of(native_reason(finding));
        return;
    }
    miss_write_reason(scribe, notes, &trial->miss);
    finding->reason = take_text(examiner);
    finding->span = miss_span(notes, &trial->miss);
    if (!finding->span.source && finding->rule->def.ir)
        finding->span = finding->rule->def.ir->results.items->span;
    miss_write_found(scribe, &trial->miss);
    if (scribe->out->length)
        writer_text(scribe->out, "\n");
    parts_write(scribe, notes, trial);
    finding->details = take_text(examiner);
}

static void word_match(Examiner *examiner, const Scribe *scribe, const Trial *trial, Finding *finding)
{
    if (trial->outcome == OUTCOME_ERROR)
        printable_printf(scribe->out, "its result is an error: %s", matcher_reason(trial->matcher));
    else
        nodes_write_rewrite(scribe, trial->matcher, finding->rule);
    writer_char(scribe->out, '\n');
    finding->details = take_text(examiner);
    finding->reason = str_of("it matches");
}

static void word_bar(Examiner *examiner, Bar bar, Finding *finding)
{
    writer_printf(&examiner->text, "the pattern matches and the conditions hold, but %s", bar.reason);
    if (bar.pass)
        printable_printf(&examiner->text, "the pass `%s`", bar.pass->def.name.data);
    finding->reason = take_text(examiner);
    const Condition *conditions = examiner->annotated->program->conditions.items;
    finding->span = (Span){0};
    if (bar.condition)
        finding->span = conditions[bar.condition - 1].ir->span;
}

Finding examine(Examiner *examiner, const Rule *rule, NodeId value, FindingKind worded)
{
    assert(!rule_is_whole(rule));
    Scribe scribe = {examiner->graph, &examiner->scratch, &examiner->text};
    bool is_running = examiner_is_running(examiner, rule);
    enter_pass_of(examiner, rule, is_running);
    if (rule_has(rule, NATIVE_MERGES) && !examiner->knows_twins)
        show_twins(examiner, rule);
    const Trial *trial = probe_try(examiner->probe, rule, value);
    Finding finding = classify(examiner->graph, rule, value, trial);
    if (finding.kind >= worded) {
        if (finding.kind == FINDING_MATCHES)
            word_match(examiner, &scribe, trial, &finding);
        else
            word_miss(examiner, &scribe, trial, &finding);
        nodes_write_line(&scribe, value, false);
        finding.node = take_text(examiner);
    }
    bool has_result = finding.kind == FINDING_MATCHES || (trial->miss.kind == MISS_REFUSED && !trial->miss.note);
    if (!has_result)
        return finding;
    Bar bar = find_bar(examiner, rule, value, is_running);
    if (bar.reason) {
        finding.kind = FINDING_BARRED;
        word_bar(examiner, bar, &finding);
    }
    return finding;
}
