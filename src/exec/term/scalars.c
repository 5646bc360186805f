/* Scalars other than two small integers. The operators and functions are those of the general machine. A fault is left
 * to that machine, which knows what to say about it. */
#include "exec/term/program.h"
#include "exec/vm/vm.h"

static bool is_storable(Val value)
{
    return val_is_number(value) || value.kind == VAL_STRING;
}

bool term_are_identical(Val a, Val b)
{
    if (a.kind != b.kind || !val_same(a, b))
        return false;
    for (uint32_t i = 0; a.kind == VAL_LIST && i < a.count; i++)
        if (!term_are_identical(a.items[i], b.items[i]))
            return false;
    return true;
}

/* Unknown stands for any term that is no constant, and a tensor for a constant, so both say less than the node. */
static bool are_plain(const Val *arguments, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (arguments[i].kind == VAL_UNKNOWN || arguments[i].kind == VAL_TENSOR)
            return false;
    return true;
}

/* Whether an operator gives the same for these as for the nodes that they stand for. */
static bool suit_operator(Val a, Val b)
{
    if (a.kind == VAL_UNKNOWN)
        return b.kind == VAL_UNKNOWN || b.kind == VAL_WIDE || is_storable(b);
    if (b.kind == VAL_UNKNOWN)
        return suit_operator(b, a);
    return a.kind != VAL_TENSOR && b.kind != VAL_TENSOR;
}

/* A string may become a constant, so it must last. */
static Val lasting(TermProgram *program, Val value)
{
    if (value.kind != VAL_STRING)
        return value;
    program->call.work += value.count;
    return val_string(arena_str(&program->graph->arena, val_text(value)));
}

/* A function that gives back an argument gives the very node, which a scalar cannot stand for. */
static bool call_function(TermProgram *program, const Operation *operation, const Val *arguments, uint32_t count,
                          Val *result)
{
    Matcher *matcher = program->matcher;
    const Def *function = operation->callee;
    uint64_t work = matcher->call.work;
    vm_open(matcher, NULL, &matcher->compiled->callables[function->index], arguments, count);
    vm_attempt(matcher)->wrapping = operation->wrapping;
    vm_attempt(matcher)->outer_calls = operation->depth;
    vm_finish(matcher);
    *result = lasting(program, vm_attempt(matcher)->value);
    bool is_done = is_storable(*result) && !matcher->call.has_mixed_kinds;
    matcher_end(matcher);
    program->call.work += matcher->call.work - work;
    for (uint32_t i = 0; operation->is_strict && i < count; i++)
        is_done &= arguments[i].kind != result->kind || !val_same(arguments[i], *result);
    return is_done;
}

static bool apply(TermProgram *program, const Operation *operation, const Val *arguments, uint32_t count, Val *result)
{
    Call *call = &program->call;
    call->wrapping = operation->wrapping;
    if (operation->kind == DO_BINARY || operation->kind == DO_NEGATE) {
        if (!suit_operator(arguments[0], arguments[count - 1]))
            return false;
    } else if (!are_plain(arguments, count)) {
        return false;
    }
    switch (operation->kind) {
    case DO_BINARY: *result = operators_binary(call, operation->binary, arguments[0], arguments[1]); break;
    case DO_NEGATE: *result = operators_negate(call, arguments[0]); break;
    case DO_INDEX: *result = operators_index(call, arguments[0], arguments[1]); break;
    case DO_FUNCTION: return call_function(program, operation, arguments, count, result);
    default:
        assert(operation->kind == DO_BUILTIN);
        call->args = arguments;
        call->count = count;
        call->callee = operation->callee;
        *result = call->callee->run(call);
        call->args = NULL;
    }
    *result = lasting(program, *result);
    return is_storable(*result) || result->kind == VAL_UNKNOWN || result->kind == VAL_WIDE;
}

bool term_compute(TermProgram *program, const Operation *operation, const Val *arguments, uint32_t count, Val *result)
{
    Call *call = &program->call;
    bool is_done = apply(program, operation, arguments, count, result) && !call->fault && !call->has_mixed_kinds;
    call->fault = NULL;
    call->misuse = call->has_mixed_kinds = false;
    while (call->tensors->count)
        tensor_release(program->graph->heap, vec_pop(call->tensors));
    if (!operation->wrapping)
        arena_rewind(&program->scratch, program->empty);
    program->matcher->budget->work += call->work;
    call->work = 0;
    return is_done;
}

static Answer judge_truth(const Operation *operation, Val truth)
{
    if (truth.kind == VAL_BOOL)
        return (Answer)(truth.integer != operation->is_negated);
    return truth.kind == VAL_UNKNOWN && !operation->is_strict ? ANSWER_NO : ANSWER_ASK_GENERAL;
}

Answer term_test(TermProgram *program, const Operation *operation, Val a, Val b)
{
    Val truth;
    switch (operation->kind) {
    case DO_BINARY:
        if (!term_compute(program, operation, (Val[]){a, b}, 2, &truth))
            return ANSWER_ASK_GENERAL;
        return judge_truth(operation, truth);
    case IS_TRUE: return judge_truth(operation, a);
    case IS_LITERAL:
        if (a.kind == VAL_TENSOR)
            return ANSWER_ASK_GENERAL;
        return (Answer)vm_match_literal(program->matcher, a, b, NONE, false);
    case IS_REPEATED:
        if (!is_storable(a) || !is_storable(b))
            return ANSWER_ASK_GENERAL;
        return (Answer)vm_same(program->matcher, a, b);
    case IS_SAME: return (Answer)val_same(a, b);
    case IS_IDENTICAL: return (Answer)term_are_identical(a, b);
    default: assert(operation->kind == IS_STORABLE); return is_storable(a) ? ANSWER_YES : ANSWER_ASK_GENERAL;
    }
}
