/* The program's conditions: each `where`, and the expressions in pipelines. */
#include "exec/vm/vm.h"

bool matcher_holds(Matcher *matcher, uint32_t condition, NodeId self)
{
    const Compiled *compiled = matcher->compiled;
    Val argument = val_node(self);
    vm_open(matcher, NULL, &compiled->conditions[condition], &argument, self != NO_NODE);
    vm_finish(matcher);
    Val value = call_scalar(&matcher->call, vm_attempt(matcher)->value);
    if (value.kind != VAL_BOOL && value.kind != VAL_UNKNOWN)
        diag_warning(matcher->diags, compiled->program->conditions.items[condition].ir->span,
                     "this condition is %s, not a boolean, so it does not hold", val_kind_name(value.kind));
    matcher_end(matcher);
    return is_true(value);
}

/* A copy that outlives the attempt; unknown for what belongs to the graph or to the attempt. */
static Val lasting(Arena *arena, Val value)
{
    if (value.kind == VAL_STRING)
        return val_string(arena_str(arena, val_text(value)));
    if (value.kind == VAL_NODE || value.kind == VAL_TENSOR || value.kind == VAL_TYPE)
        return UNKNOWN;
    if (value.kind != VAL_LIST)
        return value;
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

double matcher_number_of(Matcher *matcher, const Def *function, NodeId value, Arena *arena, const char **why)
{
    Val argument = val_node(value);
    vm_open(matcher, NULL, &matcher->compiled->callables[function->index], &argument, 1);
    vm_finish(matcher);
    Val result = call_scalar(&matcher->call, vm_attempt(matcher)->value);
    const char *reason = matcher_reason(matcher);
    *why = reason && *reason ? arena_printf(arena, "%s", reason) : NULL;
    matcher_end(matcher);
    return val_is_number(result) ? val_real(result) : NAN;
}

void matcher_work_on_classes(Matcher *matcher, bool on_classes)
{
    matcher->call.on_classes = on_classes;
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

bool vm_open_on_draft(Matcher *matcher, uint32_t member, NodeId draft, Purpose purpose)
{
    const Rule *rule = matcher->pass->members.items[member].rule;
    const Routine *routine = &matcher->compiled->rules[rule->def.index];
    if (routine->reads & READS_ROOTS || !compiled_may_fire(matcher->compiled, rule, matcher->graph, draft) ||
        !matcher_applies(matcher, member, draft))
        return false;
    Val self = val_node(draft);
    vm_open(matcher, rule, routine, &self, 1);
    vm_attempt(matcher)->purpose = purpose;
    return true;
}
