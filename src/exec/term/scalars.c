/* Scalars other than two small integers. The operators and functions are those of the general machine. A fault is left
 * to that machine, which knows what to say about it. */
#include <math.h>

#include "exec/term/program.h"
#include "exec/vm/vm.h"
#include "lang/builtin/wide.h"

static bool is_simple(Val value)
{
    return val_is_number(value) || value.kind == VAL_STRING;
}

static bool is_storable(Val value)
{
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        if (value.items[i].kind != value.items[0].kind ||
            (value.items[0].kind != VAL_INT && value.items[0].kind != VAL_FLOAT))
            return false;
    return is_simple(value) || value.kind == VAL_LIST;
}

/* Whether a register can hold it. */
static bool is_plain(Val value)
{
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        if (!is_plain(value.items[i]))
            return false;
    return is_simple(value) || value.kind == VAL_LIST || value.kind == VAL_WIDE || value.kind == VAL_DTYPE;
}

Val term_copy_scalar(TermProgram *program, Val value)
{
    Arena *arena = &program->scratch;
    if (value.kind == VAL_WIDE)
        value.opaque = arena_copy(arena, value.opaque, 1, sizeof(Wide));
    if (value.kind == VAL_STRING)
        value = val_copy(arena, value);
    if (value.kind == VAL_STRING || value.kind == VAL_LIST)
        program->scratch_items += value.count;
    if (value.kind != VAL_LIST)
        return value;
    Val *items = arena_new(arena, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        items[i] = term_copy_scalar(program, value.items[i]);
    return val_list(items, value.count);
}

/* Whether an operator gives the same for these as for the nodes that they stand for: unknown for any that is no
 * constant, and a tensor for one that is no scalar. */
static bool suit_operator(Val a, Val b)
{
    if (a.kind == VAL_UNKNOWN)
        return b.kind == VAL_UNKNOWN || b.kind == VAL_WIDE || is_simple(b);
    if (a.kind == VAL_TENSOR)
        return is_plain(b);
    return (b.kind != VAL_UNKNOWN && b.kind != VAL_TENSOR) || suit_operator(b, a);
}

static bool suit_operation(const Operation *operation, const Val *arguments, uint32_t count)
{
    if (operation->kind == DO_BINARY || operation->kind == DO_NEGATE)
        return !operation->has_term || suit_operator(arguments[0], arguments[count - 1]);
    for (uint32_t i = 0; i < count; i++)
        if (arguments[i].kind == VAL_UNKNOWN || (operation->kind == DO_LIST && arguments[i].kind == VAL_LIST))
            return false;
    return true;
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
    bool is_done = is_plain(vm_attempt(matcher)->value) && !matcher->call.has_mixed_kinds;
    *result = is_done ? term_copy_scalar(program, vm_attempt(matcher)->value) : UNKNOWN;
    matcher_end(matcher);
    program->call.work += matcher->call.work - work;
    for (uint32_t i = 0; operation->has_term && i < count; i++)
        is_done &= result->kind != VAL_LIST && (arguments[i].kind != result->kind || !val_same(arguments[i], *result));
    return is_done;
}

/* `*result` is what a constant of that dtype holds for the number. */
static bool store_number(DType dtype, Val number, Val *result)
{
    uint64_t element = 0;
    Tensor scalar = {dtype, .count = 1, .data = &element};
    if (!val_is_number(number) || !val_store(&scalar, 0, number))
        return false;
    *result = val_of_element(&scalar, 0);
    result->count = dtype;
    return val_is_number(*result) && !isnan(val_real(*result));
}

/* The arguments are the dtype of the first input, the result, and that input. */
static bool store_result_of_meaning(const Val *arguments, Val *result)
{
    if (arguments[0].kind != VAL_DTYPE || arguments[2].kind == VAL_UINT)
        return false;
    DType dtype = vm_dtype_of_result((DType)arguments[0].integer, arguments[1]);
    return store_number(dtype ? dtype : val_natural_dtype(arguments[1], DTYPE_F64), arguments[1], result);
}

static bool apply(TermProgram *program, const Operation *operation, const Val *arguments, uint32_t count, Val *result)
{
    Call *call = &program->call;
    call->wrapping = operation->wrapping;
    if (!suit_operation(operation, arguments, count))
        return false;
    switch (operation->kind) {
    case DO_BINARY: *result = operators_binary(call, operation->binary, arguments[0], arguments[1]); break;
    case DO_NEGATE: *result = operators_negate(call, arguments[0]); break;
    case DO_INDEX: *result = operators_index(call, arguments[0], arguments[1]); break;
    case DO_SLICE: *result = operators_slice(call, arguments[0], arguments[1], arguments[2], arguments[3]); break;
    case DO_LIST: *result = val_list(arena_copy(call->arena, arguments, count, sizeof(Val)), count); break;
    case DO_FUNCTION: return call_function(program, operation, arguments, count, result);
    case DO_TYPED:
        return arguments[0].kind == VAL_DTYPE && store_number((DType)arguments[0].integer, arguments[1], result);
    case DO_TYPED_ALIKE: return store_result_of_meaning(arguments, result);
    default:
        assert(operation->kind == DO_BUILTIN || operation->kind == DO_TYPE_BUILTIN);
        call->args = arguments;
        call->count = count;
        call->callee = operation->callee;
        *result = call->callee->run(call);
        call->args = NULL;
    }
    return is_plain(*result) || result->kind == VAL_UNKNOWN;
}

bool term_compute(TermProgram *program, const Operation *operation, const Val *arguments, uint32_t count, Val *result)
{
    Call *call = &program->call;
    ArenaMark mark = arena_mark(call->arena);
    bool is_done = apply(program, operation, arguments, count, result) && !call->fault && !call->has_mixed_kinds;
    call->fault = NULL;
    call->misuse = call->has_mixed_kinds = false;
    is_done &= !call->tensors->count;
    while (call->tensors->count)
        tensor_release(program->graph->heap, vec_pop(call->tensors));
    if (!is_done || val_is_number(*result))
        arena_rewind(call->arena, mark);
    else
        program->scratch_items += call->work + count + 1;
    program->matcher->budget->work += call->work;
    call->work = 0;
    return is_done;
}

static Answer answer_for_truth(const Operation *operation, Val truth)
{
    if (truth.kind == VAL_BOOL)
        return (Answer)(truth.integer != operation->is_negated);
    return truth.kind == VAL_UNKNOWN && !operation->is_strict ? ANSWER_NO : ANSWER_ASK_GENERAL;
}

static bool is_list(Val list, int64_t length)
{
    int64_t count = list.count;
    if (list.kind == VAL_TENSOR && list.tensor->rank == 1)
        count = (int64_t)list.tensor->count;
    else if (list.kind != VAL_LIST)
        return false;
    return length < 0 ? count >= ~length : count == length;
}

static bool is_like(Val value, Val constant)
{
    if (value.kind != VAL_LIST)
        return val_same(value, constant);
    bool is_same = is_list(constant, value.count);
    for (uint32_t i = 0; is_same && i < value.count; i++)
        is_same = val_same(value.items[i], val_of_element(constant.tensor, i));
    return is_same;
}

Answer term_test(TermProgram *program, const Operation *operation, Val a, Val b)
{
    Val truth;
    switch (operation->kind) {
    case DO_BINARY:
        if (!term_compute(program, operation, (Val[]){a, b}, 2, &truth))
            return ANSWER_ASK_GENERAL;
        return answer_for_truth(operation, truth);
    case IS_TRUE: return answer_for_truth(operation, a);
    case IS_LIST: return (Answer)is_list(a, b.integer);
    case IS_LIKE: return (Answer)is_like(a, b);
    case IS_LITERAL:
    case IS_NEAR:
        if (a.kind == VAL_TENSOR)
            return ANSWER_ASK_GENERAL;
        return (Answer)vm_match_literal(program->matcher, a, b, NONE, operation->kind == IS_NEAR);
    case IS_REPEATED:
        if (!is_simple(a) || !is_simple(b))
            return ANSWER_ASK_GENERAL;
        return (Answer)vm_same(program->matcher, a, b);
    case IS_SAME: return (Answer)val_same(a, b);
    case IS_IDENTICAL: return (Answer)val_identical(a, b);
    default:
        assert(operation->kind == IS_STORABLE || operation->kind == IS_ATTRIBUTE);
        if (is_storable(a) || (operation->kind == IS_ATTRIBUTE && a.kind == VAL_DTYPE))
            return ANSWER_YES;
        return ANSWER_ASK_GENERAL;
    }
}
