/* Rules that are written in C. */
#include "api/context.h"
#include "api/extend.h"
#include "exec/vm/vm.h"
#include "graph/operand.h"

typedef struct Callbacks {
    Native native;
    rg_function *predicate, *rewrite;
    void *data;
} Callbacks;

static bool has_operator(const Native *native, OpId op)
{
    vec_each (listed, &native->ops)
        if (*listed == op)
            return true;
    return false;
}

static bool was_asked(const rg_context *context, NodeId node, const Attr *attr)
{
    vec_each (asked, &context->asked)
        if (asked->node == node && (!asked->name || strcmp(asked->name, attr->name) == 0))
            return true;
    return false;
}

static void refuse_unasked_attributes(rg_context *context, NodeId node)
{
    Graph *graph = context->graph;
    const NodeExtra *extra = graph_extra(graph, node);
    for (uint32_t i = 0; i < extra->attr_count; i++)
        if (!was_asked(context, node, &extra->attrs[i]) &&
            !operand_at_default(graph, context->call->arena, node, &extra->attrs[i]))
            vm_refuse(context->matcher, "the rule did not ask `%s` for its attribute `%s`",
                      graph_op_of(graph, node)->name.data, extra->attrs[i].name);
}

static bool is_admitted(rg_context *context, const Callbacks *callbacks)
{
    if (!callbacks->predicate)
        return true;
    Val answer = context_call_on_inputs(context, callbacks->predicate, callbacks->data);
    if (answer.kind != VAL_BOOL && answer.kind != VAL_UNKNOWN && answer.kind != VAL_NONE)
        context_misuse(context, "its predicate gave %s, not a boolean", val_kind_name(answer.kind));
    return is_true(answer) && !context->call->fault;
}

static Val ask_for_result(rg_context *context, const Callbacks *callbacks)
{
    context_note_opened(context, context->self);
    Val result = context_call_on_inputs(context, callbacks->rewrite, callbacks->data);
    if (result.kind == VAL_NONE || result.kind == VAL_UNKNOWN) {
        vm_attempt(context->matcher)->outcome = OUTCOME_CONDITION;
        return UNKNOWN;
    }
    refuse_unasked_attributes(context, context->self);
    vec_each (node, &context->entered)
        refuse_unasked_attributes(context, *node);
    return context->call->fault ? UNKNOWN : result;
}

static Val propose(Matcher *matcher, NodeId node)
{
    const Rule *rule = vm_attempt(matcher)->rule;
    const Callbacks *callbacks = (const Callbacks *)rule->native;
    OpId op = graph_op(matcher->graph, node);
    if (op < OP_FIRST || (rule->native->ops.count && !has_operator(rule->native, op)))
        return UNKNOWN;
    rg_context context = {ROLE_RULE, matcher->graph, matcher, node, "the rule", .name = rule->def.name.data};
    context_open(&context);
    Val result = is_admitted(&context, callbacks) ? ask_for_result(&context, callbacks) : UNKNOWN;
    context_close(&context);
    return result;
}

static bool list_operators(Program *program, const char *const *names, Native *native, Diags *diags)
{
    for (const char *const *name = names; name && *name; name++) {
        if (!**name)
            return extend_refuse(diags, "an operator needs a name");
        OpId op = op_intern(&program->arena, &program->ops, str_of(*name));
        if (!op)
            return extend_refuse(diags, "there are too many operators");
        if (!has_operator(native, op))
            vec_push(program->heap, &native->ops, op);
    }
    return !names || native->ops.count ||
           extend_refuse(diags, "a rule's list of operators is empty; NULL stands for all");
}

rg_status rg_rules_add_rule(rg_rules *rules, const char *name, const char *const *operators, rg_function *predicate,
                            rg_function *rewrite, void *data, rg_log *log)
{
    GUARD_UNSEALED(guard, rules, log);
    Callbacks *callbacks = arena_new(&rules->program->arena, Callbacks, 1);
    *callbacks = (Callbacks){{.propose = propose, .traits = NATIVE_ON_TERMS}, predicate, rewrite, data};
    bool is_added = (rewrite || extend_refuse(&log->diags, "a rule needs a callback that rewrites")) &&
                    list_operators(rules->program, operators, &callbacks->native, &log->diags) &&
                    extend_add_native(rules->program, name, &callbacks->native, &log->diags);
    return extend_leave(&guard, rules, is_added);
}
