/* A matcher's life, and trying a rule. */
#include "exec/vm/vm.h"
#include "graph/downstream.h"
#include "graph/facts.h"
#include "lang/builtin/lookups.h"

Matcher *matcher_new(const Compiled *compiled, Graph *graph, const Val *options, Budget *budget, Diags *diags)
{
    Matcher *matcher = heap_new(graph->heap, Matcher, 1);
    *matcher = (Matcher){compiled, graph, graph->heap, options, budget, diags, .scratch = {.heap = graph->heap}};
    matcher->call = (Call){.graph = graph,
                           .arena = &matcher->scratch,
                           .tensors = &matcher->tensors,
                           .supported = &options[OPTION_SUPPORTED],
                           .functions = &matcher->functions,
                           .offsets = heap_new(graph->heap, Offsets, 1),
                           .is_terse = true};
    matcher->overruns = heap_new(graph->heap, uint8_t, compiled->program->rules.count);
    matcher->warned = heap_new(graph->heap, bool, compiled->program->rules.count);
    matcher->rewriter =
        (Rewriter){graph, &matcher->scratch, &matcher->functions, &matcher->call.work, .numerics = numerics_new(graph)};
    arena_alloc(&matcher->scratch, 1, 1); /* so that no attempt has to fetch the first chunk */
    for (RegionId region = 0; region < graph->regions.count; region++)
        if (graph_region(graph, region)->kind == REGION_FUNCTION)
            *intmap_at(graph->heap, &matcher->functions, graph_region(graph, region)->function) = region;
    return matcher;
}

void matcher_give_reasons(Matcher *matcher)
{
    matcher->call.is_terse = false;
}

void matcher_note_read_set(Matcher *matcher)
{
    matcher->call.read_set = &matcher->read_set;
}

const ReadSet *matcher_read_set(const Matcher *matcher)
{
    return &matcher->read_set;
}

void matcher_free(Matcher *matcher)
{
    assert(!matcher->attempts.count);
    Heap *heap = matcher->heap;
    numerics_free(matcher->rewriter.numerics);
    arena_free(&matcher->scratch);
    vec_free(heap, &matcher->attempts);
    vec_free(heap, &matcher->registers);
    vec_free(heap, &matcher->choices);
    vec_free(heap, &matcher->frames);
    vec_free(heap, &matcher->held);
    vec_free(heap, &matcher->rewriter.placements);
    vec_free(heap, &matcher->read_set.opened);
    intmap_free(heap, &matcher->needed_versions);
    lookups_forget(heap, matcher->call.offsets);
    heap_free(heap, matcher->call.offsets);
    heap_free(heap, matcher);
}

void matcher_set_pass(Matcher *matcher, const Pass *pass, const bool *enabled)
{
    assert(!matcher->attempts.count);
    vm_forget_normal_forms(matcher);
    matcher_start_sweep(matcher);
    intmap_free(matcher->heap, &matcher->twins);
    downstream_forget(matcher->graph);
    if (!matcher->probe) /* options may have changed; but a probe leaves the run's open try its facts */
        facts_free(matcher->graph);
    matcher->checks_floats = matcher->rewriter.has_numerics = false;
    matcher->pass = pass;
    matcher->enabled = enabled;
}

void matcher_set_scope(Matcher *matcher, NodeFilter scope)
{
    matcher->scope = scope;
}

bool matcher_may_fire(Matcher *matcher, const Rule *rule, NodeId value)
{
    assert(!matcher->attempts.count);
    if (rule->native)
        return !rule->native->may_propose || rule->native->may_propose(matcher, value);
    if (!rule->def.module->is_builtin)
        return true;
    Val self = val_node(value);
    matcher->call.has_read_version = false;
    vm_open(matcher, rule, &matcher->compiled->rules[rule->def.index], &self, 1);
    vm_attempt(matcher)->is_screening = true;
    vm_finish(matcher);
    bool may_fire = is_true(vm_attempt(matcher)->value) || matcher->call.has_read_version;
    matcher_end(matcher);
    return may_fire;
}

static Outcome try_rule(Matcher *matcher, const Rule *rule, NodeId value, bool in_sweep)
{
    assert(matcher->graph->links);
    Val self = val_node(value);
    if (!matcher->attempts.count)
        matcher->call.has_read_version = false;
    if (UNLIKELY(matcher->call.read_set) && !matcher->attempts.count) {
        matcher->read_set.opened.count = 0;
        matcher->read_set.slack = 0;
        matcher->read_set.trusts_names = matcher->read_set.is_partial = false;
    }
    vm_open(matcher, rule, &matcher->compiled->rules[rule->def.index], &self, 1);
    vm_attempt(matcher)->in_sweep = in_sweep;
    if (rule->native)
        vm_run_native(matcher);
    else if (!in_sweep || matcher->overruns[rule->def.index] < MAX_OVERRUNS)
        vm_finish(matcher);
    return vm_attempt(matcher)->outcome;
}

Outcome matcher_try(Matcher *matcher, const Rule *rule, NodeId value)
{
    return try_rule(matcher, rule, value, false);
}

Outcome matcher_try_in_sweep(Matcher *matcher, const Rule *rule, NodeId value)
{
    return try_rule(matcher, rule, value, true);
}

/* A fault at the instruction that has made it ready sends the machine back to its last choice. */
Outcome matcher_try_next(Matcher *matcher)
{
    enum { PROPOSE_LENGTH = 3 };
    Attempt *attempt = vm_attempt(matcher);
    assert(attempt->outcome == OUTCOME_READY);
    attempt->outcome = OUTCOME_NO_MATCH;
    if (matcher->choices.count == attempt->start.choices)
        return OUTCOME_NO_MATCH;
    attempt->pc -= PROPOSE_LENGTH;
    assert(matcher->compiled->code.items[attempt->pc] == (I_PROPOSE | PROPOSE_LENGTH << OPCODE_BITS));
    matcher->call.fault = "";
    vm_finish(matcher);
    return vm_attempt(matcher)->outcome;
}

bool matcher_has_back_end(const Matcher *matcher)
{
    return matcher->options[OPTION_SUPPORTED].kind != VAL_NONE;
}
