/* A matcher's life, and its attempts. */
#include "exec/vm/vm.h"
#include "graph/downstream.h"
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
    matcher->rewriter = (Rewriter){graph, &matcher->scratch, &matcher->functions, &matcher->call.work, .numerics = numerics_new(graph)};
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
    vm_forget_normal_forms(matcher);
    matcher_start_sweep(matcher);
    intmap_free(matcher->heap, &matcher->twins);
    downstream_forget(matcher->graph);
    matcher->rewriter.has_numerics = false;
    matcher->pass = pass;
    matcher->enabled = enabled;
}

bool matcher_holds(Matcher *matcher, uint32_t condition, NodeId self)
{
    const Compiled *compiled = matcher->compiled;
    Val argument = val_node(self);
    vm_open(matcher, NULL, &compiled->conditions[condition], &argument, self != NO_NODE);
    vm_finish(matcher);
    Val value = call_scalar(&matcher->call, vm_attempt(matcher)->value);
    if (value.kind != VAL_BOOL && value.kind != VAL_UNKNOWN)
        diag_warning(matcher->diags, compiled->program->conditions.items[condition].expr->span,
                     "this condition is %s, not a boolean, so it does not hold", val_kind_name(value.kind));
    matcher_end(matcher);
    return is_true(value);
}

/* A copy that outlives the attempt; unknown for what belongs to the graph or to the attempt. */
static Val lasting(Arena *arena, Val value)
{
    if (value.kind == VAL_STRING)
        return val_string(arena_str(arena, val_text(value)));
    if (value.kind != VAL_LIST)
        return value.kind == VAL_NODE || value.kind == VAL_TENSOR || value.kind == VAL_TYPE ? UNKNOWN : value;
    Val *items = arena_new(arena, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        items[i] = lasting(arena, value.items[i]);
    return val_list(items, value.count);
}

Val matcher_compute(Matcher *matcher, uint32_t expression)
{
    Val nothing = NONE;
    vm_open(matcher, NULL, &matcher->compiled->conditions[expression], &nothing, 0);
    vm_finish(matcher);
    Val value = lasting(&matcher->graph->arena, vm_attempt(matcher)->value);
    matcher_end(matcher);
    return value;
}

static bool admits(Matcher *matcher, const Pass *pass, NodeId value)
{
    return !pass->where || matcher_holds(matcher, pass->where - 1, value);
}

bool matcher_applies(Matcher *matcher, uint32_t member, NodeId value)
{
    if (!matcher->enabled[member])
        return false;
    for (const Via *via = matcher->pass->members.items[member].via; via; via = via->next)
        if (!admits(matcher, via->pass, value))
            return false;
    return admits(matcher, matcher->pass, value);
}

static Outcome try_rule(Matcher *matcher, const Rule *rule, NodeId value, bool in_sweep)
{
    Val self = val_node(value);
    if (!matcher->attempts.count)
        matcher->call.has_read_version = false;
    if (UNLIKELY(matcher->call.read_set) && !matcher->attempts.count) {
        matcher->read_set.opened.count = 0;
        matcher->read_set.slack = 0;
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

const char *matcher_reason(const Matcher *matcher)
{
    return vm_attempt(matcher)->reason;
}

const Replacement *matcher_replacements(const Matcher *matcher, uint32_t *count)
{
    *count = vm_attempt(matcher)->plan.replacement_count;
    return vm_attempt(matcher)->plan.replacements;
}

bool matcher_binding(const Matcher *matcher, uint32_t index, const RuleVariable **variable, Val *value)
{
    const Attempt *attempt = vm_attempt(matcher);
    const Routine *routine = &matcher->compiled->rules[attempt->rule->def.index];
    if (index >= routine->variable_count)
        return false;
    *variable = &matcher->compiled->variables.items[routine->first_variable + index];
    *value = matcher->registers.items[attempt->start.registers + (*variable)->reg];
    return true;
}

uint32_t matcher_pattern_depth(const Matcher *matcher)
{
    return matcher->compiled->rules[vm_attempt(matcher)->rule->def.index].depth + 1;
}

/* The comparison is unknown, and no fault: `a == 0 or a == [0]` may hold. The library does mix the two on purpose. */
static void warn_of_mixed_kinds(Matcher *matcher, const Attempt *attempt)
{
    const Rule *rule = attempt->rule;
    matcher->call.has_mixed_kinds = false;
    if (!rule || !rule->def.decl || rule->def.module->is_builtin || attempt->outcome >= OUTCOME_READY ||
        matcher->warned[rule->def.index])
        return;
    matcher->warned[rule->def.index] = true;
    diag_warning(matcher->diags, rule->def.decl->span, "`%s` does not fire: a list is compared with a number",
                 rule->def.name.data);
    diag_help(matcher->diags, "compare each item, as in `all(k != 0 for k in list)`, or use `uniform`");
}

void matcher_end(Matcher *matcher)
{
    const Attempt *attempt = &vec_pop(&matcher->attempts);
    if (UNLIKELY(matcher->call.has_mixed_kinds))
        warn_of_mixed_kinds(matcher, attempt);
    while (matcher->held.count > attempt->start.held)
        graph_release(matcher->graph, vec_pop(&matcher->held));
    while (matcher->copies.count && vec_last(&matcher->copies).batch >= matcher->held.count)
        matcher->copies.count--;
    while (matcher->tensors.count > attempt->start.tensors)
        tensor_release(matcher->heap, vec_pop(&matcher->tensors));
    if (matcher->drafts.count && !matcher->attempts.count)
        intmap_free(matcher->heap, &matcher->drafts);
    matcher->registers.count = attempt->start.registers;
    matcher->choices.count = attempt->start.choices;
    matcher->frames.count = attempt->start.frames;
    matcher->impure.count = attempt->start.impure;
    arena_rewind(&matcher->scratch, attempt->start.scratch);
    if (attempt->outcome == OUTCOME_READY && attempt->rule)
        matcher->budget->work += matcher->call.work - attempt->start.work;
}
