/* An attempt's life: opening it, its faults, what it tells while it is open, committing and ending it. */
#include "exec/vm/vm.h"

void vm_open(Matcher *matcher, const Rule *rule, const Routine *routine, const Val *arguments, uint32_t count)
{
    assert(!rule || count == 1);
    vec_reserve(matcher->heap, &matcher->attempts, matcher->attempts.count + 1);
    Attempt *attempt = &matcher->attempts.items[matcher->attempts.count++];
    *attempt = (Attempt){
        .rule = rule,
        .self = rule ? arguments[0].id : NO_NODE,
        .pc = routine->entry,
        .last_work = matcher->call.work + MAX_ATTEMPT_WORK,
        .value = UNKNOWN,
        .start = {matcher->registers.count, matcher->choices.count, matcher->frames.count, matcher->held.count,
                  matcher->tensors.count, matcher->impure.count, matcher->call.work, arena_mark(&matcher->scratch),
                  matcher->call.has_mixed_kinds},
    };
    if (UNLIKELY(matcher->budget->work > matcher->budget->max_work) && rule)
        attempt->last_work = matcher->call.work + OVERSPENT_ATTEMPT_WORK;
    matcher->call.has_mixed_kinds = false;
    attempt->base = vm_add_registers(matcher, routine->registers);
    for (uint32_t i = 0; i < count; i++)
        matcher->registers.items[attempt->base + i] = arguments[i];
}

Val vm_refuse(Matcher *matcher, const char *format, ...)
{
    if (!matcher->call.fault) {
        va_list arguments;
        va_start(arguments, format);
        call_vfail(&matcher->call, format, arguments);
        va_end(arguments);
        matcher->is_refusal = true;
    }
    return UNKNOWN;
}

void vm_settle_fault(Matcher *matcher)
{
    Attempt *attempt = vm_attempt(matcher);
    Call *call = &matcher->call;
    Outcome outcome = matcher->is_refusal ? OUTCOME_REFUSED : OUTCOME_CONDITION;
    if (outcome > attempt->outcome || (outcome == attempt->outcome && !attempt->reason)) {
        attempt->outcome = outcome;
        attempt->reason = call->fault;
    }
    if (call->misuse && !attempt->misuse)
        attempt->misuse = call->fault;
    const Rule *rule = attempt->rule;
    if (call->misuse && rule && rule->def.decl && !matcher->warned[rule->def.index]) {
        matcher->warned[rule->def.index] = true;
        diag_warning(matcher->diags, rule->def.decl->span, "`%s` does not fire: %s", rule->def.name.data, call->fault);
    }
    call->fault = NULL;
    call->misuse = matcher->is_refusal = false;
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

void vm_forget_normal_forms(Matcher *matcher)
{
    for (NodeId node = 0; matcher->has_normal_marks && node < matcher->graph->node_count; node++)
        matcher->graph->nodes[node].flags &= (uint8_t)~NODE_NORMAL;
    matcher->has_normal_marks = false;
}

/* A node is marked only if the pure nodes below it are, so the walk ends at those that are not. */
static void forget_normal_forms_above(Graph *graph, NodeId value)
{
    size_t base = graph->walk.count;
    vec_push(graph->heap, &graph->walk, value);
    while (graph->walk.count > base) {
        NodeId node = vec_pop(&graph->walk);
        if (!graph_has(graph, node, NODE_NORMAL))
            continue;
        graph->nodes[node].flags &= (uint8_t)~NODE_NORMAL;
        graph_each_use (use, graph, node)
            vec_push(graph->heap, &graph->walk, graph_user(graph, use));
    }
}

void matcher_commit(Matcher *matcher, Change *change)
{
    const Attempt *attempt = vm_attempt(matcher);
    assert(attempt->outcome == OUTCOME_READY && attempt->purpose == FOR_GRAPH);
    Graph *graph = matcher->graph;
    Plan plan = attempt->plan;
    if (matcher->checks_floats) /* now at the latest, so that it does not matter which try has needed it first */
        rewriter_numerics(&matcher->rewriter);
    for (const Replacement *next = plan.replacements; next < plan.replacements + plan.replacement_count; next++) {
        if (graph_has(graph, next->root, NODE_NORMAL))
            forget_normal_forms_above(graph, next->root);
        vm_hold(matcher, graph_retain(graph, next->root));
        vm_hold(matcher, graph_retain(graph, next->result));
    }
    matcher->budget->work += plan_commit(&matcher->rewriter, &plan, attempt->rule->def.index + 1, change);
}

/* The comparison is unknown, and no fault: `a == 0 or a == [0]` may hold. The library does mix the two on purpose. */
static void warn_of_mixed_kinds(Matcher *matcher, const Attempt *attempt)
{
    const Rule *rule = attempt->rule;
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
    assert(matcher->attempts.count > 0);
    const Attempt *attempt = &vec_pop(&matcher->attempts);
    assert(matcher->held.count >= attempt->start.held && matcher->choices.count >= attempt->start.choices);
    if (UNLIKELY(matcher->call.has_mixed_kinds))
        warn_of_mixed_kinds(matcher, attempt);
    matcher->call.has_mixed_kinds = attempt->start.has_mixed_kinds;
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
