/* The instructions of expressions. */
#include "exec/vm/vm.h"

static Val make_type(Call *call, Val dtype, Val sizes)
{
    if (dtype.kind == VAL_UNKNOWN)
        return UNKNOWN;
    if (dtype.kind != VAL_DTYPE)
        return call_misuse(call, "a dtype before several indices", dtype);
    if (!call_list(call, &sizes))
        return UNKNOWN;
    Dim *dims = arena_new(call->arena, Dim, sizes.count);
    for (uint32_t i = 0; i < sizes.count; i++) {
        Val size = sizes.items[i];
        if (!call_integer(call, &size))
            return UNKNOWN;
        if (size.integer < 0)
            return call_fail(call, "a dimension is negative");
        dims[i] = size.integer;
    }
    return (Val){VAL_TYPE, .type = type_tensor(call->arena, (DType)dtype.integer, (int32_t)sizes.count, dims)};
}

static Val call_builtin(Matcher *matcher, const uint32_t *at, const Val *registers)
{
    Call *call = &matcher->call;
    const Builtin *builtin = matcher->compiled->constants.items[at[2]].opaque;
    call->count = (at[0] >> OPCODE_BITS) - 4;
    Val few[4], *arguments = call->count <= COUNT_OF(few) ? few : arena_new(call->arena, Val, call->count);
    for (uint32_t i = 0; i < call->count; i++)
        arguments[i] = registers[at[4 + i]];
    call->args = arguments;
    call->callee = builtin;
    call->wrapping = at[3] || vm_attempt(matcher)->wrapping;
    Val result = builtin->run(call);
    call->args = NULL;
    return result;
}

Val vm_compute(Matcher *matcher, const uint32_t *at, const Val *registers)
{
    Call *call = &matcher->call;
#define ARG(word) registers[at[word]]
    switch ((Opcode)(uint8_t)at[0]) {
    case I_NEGATE: call->wrapping = at[2] || vm_attempt(matcher)->wrapping; return operators_negate(call, ARG(3));
    case I_TRUTH: return call_truth(call, ARG(2));
    case I_INDEX:
        if (ARG(2).kind == VAL_DTYPE)
            return make_type(call, ARG(2), val_list(&ARG(3), 1));
        return operators_index(call, ARG(2), ARG(3));
    case I_SLICE: return operators_slice(call, ARG(2), ARG(3), ARG(4), ARG(5));
    case I_TYPE: return make_type(call, ARG(2), ARG(3));
    case I_BUILTIN: return call_builtin(matcher, at, registers);
    case I_BUILD: return vm_build(matcher, at, registers);
    case I_SELECT: return vm_select(matcher, ARG(2), at[3]);
    case I_WIDEN: return vm_widen(matcher, ARG(2), ARG(3).count);
    case I_BUILD_TREE: return vm_build_chain(matcher, ARG(2), ARG(3), ARG(4));
    case I_FACT: return vm_settle(matcher, ARG(3), DTYPE_UNKNOWN) ? vm_fact(matcher, at[2], ARG(3)) : UNKNOWN;
    case I_EVAL: return vm_evaluate(matcher, ARG(2));
    default:
        if (ARG(2).kind == VAL_REGION)
            return vm_inline(matcher, ARG(2).id, NO_NODE, ARG(3));
        return call_misuse(call, "a graph", ARG(2));
    }
#undef ARG
}
