/* The instructions of expressions. */
#include "exec/vm/vm.h"

/* Lists are walked by recursion, so their nesting is checked where they are made. Lists that share their items
 * could take long to walk, so that counts as work. */
static bool nests_within(Call *call, Val value, unsigned levels, uint64_t *budget)
{
    if (value.kind != VAL_LIST)
        return true;
    call->work += value.count / 8;
    if (!levels || value.count > *budget)
        return false;
    *budget -= value.count;
    for (uint32_t i = 0; i < value.count; i++)
        if (value.items[i].kind == VAL_LIST && !nests_within(call, value.items[i], levels - 1, budget))
            return false;
    return true;
}

static void check_item(Call *call, Val item)
{
    if (item.kind == VAL_LIST && !nests_within(call, item, MAX_LIST_NESTING - 1, &(uint64_t){MAX_LIST_ITEMS}))
        call_fail(call, "lists are nested more than %d deep, or are too large", MAX_LIST_NESTING);
}

/* What a run splices in: a list's items, or one graph value, such as `inline` gives for a graph with one output. */
static Val spliced_items(Call *call, const Val *run)
{
    Val list = run->kind == VAL_NODE ? val_list(run, 1) : *run;
    return call_list(call, &list) ? list : UNKNOWN;
}

Val vm_gather(Matcher *matcher, const uint32_t *items, uint32_t count, const Val *registers)
{
    Call *call = &matcher->call;
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        Val part = items[i] & 1 ? spliced_items(call, &registers[items[i] >> 1]) : val_list(NULL, 1);
        if (part.kind != VAL_LIST)
            return UNKNOWN;
        total += part.count;
    }
    Val *list = call_items(call, total), *next = list;
    for (uint32_t i = 0; list && i < count; i++) {
        const Val *item = &registers[items[i] >> 1];
        Val part = items[i] & 1 ? spliced_items(call, item) : val_list(item, 1);
        if (!(items[i] & 1))
            check_item(call, *item);
        for (uint32_t j = 0; j < part.count; j++)
            *next++ = part.items[j];
    }
    return list ? val_list(list, total) : UNKNOWN;
}

/* A list that is being gathered has room for the next power of two of items. */
void vm_append(Matcher *matcher, Val *list, Val item, bool spliced)
{
    Call *call = &matcher->call;
    Val part = spliced ? spliced_items(call, &item) : val_list(&item, 1);
    if (part.kind != VAL_LIST || list->kind != VAL_LIST) {
        *list = UNKNOWN;
        return;
    }
    if (!spliced)
        check_item(call, item);
    for (uint32_t i = 0; i < part.count; i++) {
        if (!(list->count & (list->count - 1))) {
            Val *grown = call_items(call, list->count ? (size_t)list->count * 2 : 1);
            if (!grown)
                return;
            if (list->count)
                memcpy(grown, list->items, list->count * sizeof(Val));
            list->items = grown;
        }
        ((Val *)list->items)[list->count++] = part.items[i];
    }
}

static Val make_type(Call *call, Val dtype, Val sizes)
{
    if (dtype.kind != VAL_DTYPE)
        return dtype.kind == VAL_UNKNOWN ? UNKNOWN : call_misuse(call, "a dtype before several indices", dtype);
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
    case I_LIST: return vm_gather(matcher, at + 2, (at[0] >> OPCODE_BITS) - 2, registers);
    case I_BINARY:
        call->wrapping = at[3] || vm_attempt(matcher)->wrapping;
        return operators_binary(call, (Binary)at[2], ARG(4), ARG(5));
    case I_NEGATE: call->wrapping = at[2] || vm_attempt(matcher)->wrapping; return operators_negate(call, ARG(3));
    case I_TRUTH: return call_truth(call, ARG(2));
    case I_INDEX:
        return ARG(2).kind == VAL_DTYPE ? make_type(call, ARG(2), val_list(&ARG(3), 1))
                                        : operators_index(call, ARG(2), ARG(3));
    case I_SLICE: return operators_slice(call, ARG(2), ARG(3), ARG(4), ARG(5));
    case I_TYPE: return make_type(call, ARG(2), ARG(3));
    case I_BUILTIN: return call_builtin(matcher, at, registers);
    case I_BUILD: return vm_build(matcher, at, registers);
    case I_SELECT: return vm_select(matcher, ARG(2), at[3]);
    case I_WIDEN: return vm_widen(matcher, ARG(2), ARG(3).count);
    case I_BUILD_TREE: return vm_build_chain(matcher, ARG(2), ARG(3), ARG(4));
    case I_EVAL: return vm_evaluate(matcher, ARG(2));
    default:
        return ARG(2).kind == VAL_REGION ? vm_inline(matcher, ARG(2).id, NO_NODE, ARG(3))
                                         : call_misuse(call, "a graph", ARG(2));
    }
#undef ARG
}
