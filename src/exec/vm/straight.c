/* The usual case of the usual instructions, with the place and the registers at hand. Whatever is rare
 * is left to the general step. */
#include "exec/vm/vm.h"
#include "graph/facts.h"

static inline bool is_plain_node(const Graph *graph, Val value, OpId op)
{
    if (value.kind != VAL_NODE || (op ? graph_op(graph, value.id) != op : graph_op(graph, value.id) < OP_FIRST))
        return false;
    return !(graph_op_of(graph, value.id)->flags & (OP_IMPURE | OP_SOMETIMES_IMPURE)) &&
           !graph_has(graph, value.id, NODE_REGIONS);
}

/* For an I_IF_OTHER. */
static inline bool is_other_node(const Graph *graph, const uint32_t *at, Val value)
{
    if (value.kind != VAL_NODE || graph_op(graph, value.id) < OP_FIRST)
        return false;
    for (uint32_t i = 3; i < at[0] >> OPCODE_BITS; i++)
        if (at[i] == graph_op(graph, value.id))
            return false;
    return true;
}

/* Whether an I_REST has nothing to check, and nothing to bind. */
static inline bool rest_is_trivial(const Graph *graph, const uint32_t *at, NodeId node)
{
    if (graph_arity(graph, node) > at[3] || at[4] & REST_BINDS)
        return false;
    return at[4] & REST_OPEN || !graph_has(graph, node, NODE_ATTRS | NODE_SEVERAL);
}

static inline bool is_among(Call *call, Val op, Val list, Val *result)
{
    if (op.kind != VAL_OP || list.kind != VAL_LIST)
        return false;
    const Val *item = list.items, *end = item + list.count;
    while (item < end && item->kind == VAL_OP && item->id != op.id)
        item++;
    if (item < end && item->kind != VAL_OP)
        return false;
    call->work += list.count;
    *result = val_bool(item < end);
    return true;
}

static inline bool test_equal(Val a, Val b, bool wanted, Val *result)
{
    if (a.kind == b.kind && a.kind == VAL_OP)
        *result = val_bool((a.id == b.id) == wanted);
    else if (a.kind == b.kind && (a.kind == VAL_INT || a.kind == VAL_DTYPE))
        *result = val_bool((a.integer == b.integer) == wanted);
    else if ((a.kind == VAL_NONE || b.kind == VAL_NONE) && a.kind != VAL_UNKNOWN && b.kind != VAL_UNKNOWN)
        *result = val_bool((a.kind == b.kind) == wanted);
    else
        return false;
    return true;
}

static inline bool compare(Call *call, Binary binary, Val a, Val b, Val *result)
{
    if (binary == BINARY_EQUAL || binary == BINARY_UNEQUAL)
        return test_equal(a, b, binary == BINARY_EQUAL, result);
    if (binary == BINARY_IN)
        return is_among(call, a, b, result);
    if (a.kind != VAL_INT || b.kind != VAL_INT)
        return false;
    switch (binary) {
    case BINARY_LESS: *result = val_bool(a.integer < b.integer); return true;
    case BINARY_LESS_EQUAL: *result = val_bool(a.integer <= b.integer); return true;
    case BINARY_GREATER: *result = val_bool(a.integer > b.integer); return true;
    case BINARY_GREATER_EQUAL: *result = val_bool(a.integer >= b.integer); return true;
    default: return false;
    }
}

/* Whether a failure just goes on at the newest choice. */
static inline bool may_backtrack(const Matcher *matcher, const Attempt *attempt)
{
    return matcher->choices.count > attempt->start.choices && !vec_last(&matcher->choices).state && !matcher->probe &&
           matcher->call.work <= attempt->last_work;
}

static inline bool take_item(Val list, Val index, Val *result)
{
    if (list.kind != VAL_LIST || index.kind != VAL_INT)
        return false;
    uint64_t at = (uint64_t)index.integer + (index.integer < 0 ? list.count : 0);
    if (at < list.count)
        *result = list.items[at];
    return at < list.count;
}

/* Only one that is final. */
static inline bool take_fact(const Graph *graph, uint32_t analysis, Val value, Val *result)
{
    const Facts *facts = graph->facts;
    if (value.kind != VAL_NODE || !facts || facts->has_guesses)
        return false;
    NodeId node = graph_uncaptured(graph, value.id);
    if (node >= facts->capacity || facts->states[facts_key(facts, node, analysis)] != FACT_DONE)
        return false;
    *result = facts->values[facts_key(facts, node, analysis)];
    return true;
}

static inline void call_builtin(Call *call, const Builtin *builtin, const uint32_t *at, Val *registers)
{
    Val few[2];
    call->count = (at[0] >> OPCODE_BITS) - 4;
    for (uint32_t i = 0; i < call->count; i++)
        few[i] = registers[at[4 + i]];
    call->args = few;
    call->callee = builtin;
    registers[at[1]] = builtin->run(call);
    call->args = NULL;
}

static inline void enter(Matcher *matcher, Attempt *attempt, const uint32_t *at, uint32_t resume)
{
    const Routine *routine = &matcher->compiled->callables[at[2]];
    uint32_t base = vm_add_registers(matcher, routine->registers), length = at[0] >> OPCODE_BITS;
    for (uint32_t i = 4; i < length; i++)
        matcher->registers.items[base + i - 4] = matcher->registers.items[attempt->base + at[i]];
    vec_push(matcher->heap, &matcher->frames, (Frame){resume, attempt->base, base, at[1], attempt->wrapping});
    attempt->pc = routine->entry;
    attempt->base = base;
    attempt->wrapping |= at[3];
    matcher->call.work++;
}

static inline void leave(Matcher *matcher, Attempt *attempt, Val value)
{
    Frame frame = vec_pop(&matcher->frames);
    matcher->registers.count = frame.end;
    matcher->registers.items[frame.base + frame.result] = value;
    attempt->pc = frame.pc;
    attempt->base = frame.base;
    attempt->wrapping = frame.wrapping;
}

/* One indirect jump for each instruction predicts far better than one for all. */
#define GO(place)                     \
    do {                              \
        at = (place);                 \
        goto *labels[(uint8_t)at[0]]; \
    } while (0)
#define NEXT GO(at + (at[0] >> OPCODE_BITS))
#define UNLESS(is_usual) \
    if (!(is_usual))     \
    return at
#define R(word) registers[at[word]]

#pragma GCC diagnostic ignored "-Woverride-init"

const uint32_t *vm_run_straight(Matcher *matcher, Attempt *attempt)
{
    static const void *const labels[OPCODE_COUNT] = {
        [0 ... OPCODE_COUNT - 1] = &&other,
        [I_JUMP] = &&jump,
        [I_CHOICE] = &&choice,
        [I_GUARD] = &&guard,
        [I_CUT] = &&cut,
        [I_TEST] = &&test,
        [I_SCRUTINEE] = &&scrutinee,
        [I_BRANCH] = &&branch,
        [I_DECIDED] = &&decided,
        [I_IF_NONE] = &&if_none,
        [I_IF_OTHER] = &&if_other,
        [I_ITERATE] = &&iterate,
        [I_NEXT] = &&next,
        [I_CALL] = &&call,
        [I_RETURN] = &&leave,
        [I_MATCHED] = &&matched,
        [I_NODE] = &&node,
        [I_OPERAND] = &&operand,
        [I_REST] = &&rest,
        [I_CONST] = &&constant,
        [I_LENGTH] = &&length,
        [I_LOAD] = &&load,
        [I_MOVE] = &&move,
        [I_OPTION] = &&option,
        [I_BINARY] = &&binary,
        [I_COMPARE] = &&compare,
        [I_TRUTH] = &&truth,
        [I_NOT] = &&negation,
        [I_AND] = &&both,
        [I_OR] = &&either,
        [I_INDEX] = &&index,
        [I_BUILTIN] = &&builtin,
        [I_FACT] = &&fact,
    };
    const Graph *graph = matcher->graph;
    const uint32_t *code = matcher->compiled->code.items, *at;
    const Val *constants = matcher->compiled->constants.items, *right;
    Val *registers = matcher->registers.items + attempt->base;
    GO(code + attempt->pc);
jump:
    GO(code + at[1]);
choice:
    vec_push(matcher->heap, &matcher->choices, (Choice){at[1], 0});
    NEXT;
guard:
    if (!attempt->guards++)
        attempt->choices_outside_guards = matcher->choices.count;
    R(1) = val_int((int64_t)matcher->choices.count);
    vec_push(matcher->heap, &matcher->choices, (Choice){at[2], 0});
    NEXT;
cut:
    attempt->guards--;
    matcher->choices.count = (size_t)R(1).integer;
    NEXT;
test:
    if (is_false(R(1)))
        goto fail;
    UNLESS(is_true(R(1)));
    NEXT;
scrutinee:
    UNLESS(R(1).kind == VAL_NODE);
    NEXT;
branch:
    if (is_true(R(1)))
        NEXT;
    GO(code + at[is_false(R(1)) ? 2 : 3]);
decided:
    if (R(2).kind != VAL_BOOL || (bool)R(2).integer != (bool)at[3])
        NEXT;
    R(1) = R(2);
    GO(code + at[4]);
if_none:
    if (R(1).kind == VAL_NONE)
        GO(code + at[2]);
    NEXT;
if_other:
    if (is_other_node(graph, at, R(1)))
        GO(code + at[2]);
    NEXT;
iterate:
    UNLESS(R(2).kind == VAL_LIST && matcher->call.work <= attempt->last_work);
    R(1) = R(2);
    NEXT;
next:
    if (!R(2).count)
        GO(code + at[3]);
    R(1) = *R(2).items++;
    R(2).count--;
    matcher->call.work++;
    NEXT;
call:
    UNLESS(vm_may_call(matcher, attempt) && matcher->call.work <= attempt->last_work);
    enter(matcher, attempt, at, (uint32_t)(at - code) + (at[0] >> OPCODE_BITS));
    registers = matcher->registers.items + attempt->base;
    GO(code + attempt->pc);
leave:
    UNLESS(matcher->frames.count > attempt->start.frames);
    leave(matcher, attempt, R(1));
    registers = matcher->registers.items + attempt->base;
    GO(code + attempt->pc);
matched:
    attempt->outcome = MAX(attempt->outcome, OUTCOME_CONDITION);
    NEXT;
node:
    if (R(1).kind == VAL_NODE && at[2] && graph_op(graph, R(1).id) != at[2])
        goto fail;
    UNLESS(is_plain_node(graph, R(1), at[2]));
    call_note_opened(&matcher->call, R(1).id);
    NEXT;
operand:
    R(1) = val_node(graph_operand(graph, R(2).id, at[3]));
    UNLESS(R(1).kind == VAL_NODE);
    NEXT;
rest:
    UNLESS(rest_is_trivial(graph, at, R(2).id));
    NEXT;
constant:
    UNLESS(R(1).kind == VAL_NODE && graph_op(graph, R(1).id) == OP_CONST);
    NEXT;
length:
    UNLESS(R(1).count >= at[2] && R(1).count <= at[3]);
    NEXT;
load:
    R(1) = constants[at[2]];
    NEXT;
move:
    R(1) = R(2);
    NEXT;
option:
    R(1) = matcher->options[at[2]];
    NEXT;
compare:
    right = &constants[at[5]];
    goto operate;
binary:
    right = &R(5);
operate:
    if (compare(&matcher->call, (Binary)at[2], R(4), *right, &R(1)))
        NEXT;
    matcher->call.wrapping = at[3] || attempt->wrapping;
    R(1) = operators_binary(&matcher->call, (Binary)at[2], R(4), *right);
    UNLESS(!matcher->call.fault);
    NEXT;
truth:
    UNLESS(R(2).kind == VAL_BOOL || R(2).kind == VAL_UNKNOWN);
    R(1) = R(2);
    NEXT;
negation:
    R(1) = operators_not(R(2));
    NEXT;
both:
    R(1) = operators_and(R(2), R(3));
    NEXT;
either:
    R(1) = operators_or(R(2), R(3));
    NEXT;
index:
    UNLESS(take_item(R(2), R(3), &R(1)));
    NEXT;
builtin:
    UNLESS(at[0] >> OPCODE_BITS <= 6);
    matcher->call.wrapping = at[3] || attempt->wrapping;
    call_builtin(&matcher->call, constants[at[2]].opaque, at, registers);
    UNLESS(!matcher->call.fault);
    NEXT;
fact:
    UNLESS(!attempt->is_screening && !matcher->call.read_set && take_fact(graph, at[2], R(3), &R(1)));
    NEXT;
fail:
    UNLESS(may_backtrack(matcher, attempt));
    matcher->call.work++;
    GO(code + vec_pop(&matcher->choices).pc);
other:
    return at;
}
