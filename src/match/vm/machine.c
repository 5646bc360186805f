/* The loop that runs bytecode: control, backtracking and calls. It never recurses for a function or for `normal()`. */
#include "match/rewrite/plan.h"

/* Work counts alternatives tried, calls, laps of loops and items of lists. */
enum { MOST_CALL_DEPTH = 10000, MOST_ATTEMPT_WORK = 1 << 25 };

typedef enum Flow { FLOW_NEXT, FLOW_FAIL, FLOW_DONE, FLOW_NORMAL } Flow;

static uint32_t add_registers(Matcher *matcher, uint32_t count)
{
    size_t base = matcher->registers.count;
    if (base + count > UINT32_MAX)
        heap_exhausted(matcher->heap);
    vec_reserve(matcher->heap, &matcher->registers, base + count + 1);
    matcher->registers.count += count;
    return (uint32_t)base;
}

void vm_open(Matcher *matcher, const Rule *rule, const Routine *routine, const Val *arguments, uint32_t count)
{
    vec_reserve(matcher->heap, &matcher->attempts, matcher->attempts.count + 1);
    Attempt *attempt = &matcher->attempts.items[matcher->attempts.count++];
    *attempt = (Attempt){
        .rule = rule,
        .self = rule ? arguments[0].id : NO_NODE,
        .pc = routine->entry,
        .last_work = matcher->call.work + MOST_ATTEMPT_WORK,
        .value = UNKNOWN,
        .start = {matcher->registers.count, matcher->choices.count, matcher->frames.count, matcher->held.count,
                  matcher->tensors.count, matcher->impure.count, matcher->call.work, arena_mark(&matcher->scratch)},
    };
    attempt->base = add_registers(matcher, routine->registers);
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
    const Rule *rule = attempt->rule;
    if (call->misuse && rule && rule->def.decl && !matcher->warned[rule->def.index]) {
        matcher->warned[rule->def.index] = true;
        diag_warning(matcher->diags, rule->def.decl->span, "`%s` does not fire: %s", rule->def.name.data, call->fault);
    }
    call->fault = NULL;
    call->misuse = matcher->is_refusal = false;
}

/* A fault fails the match as a whole, also from inside a function or an `is`. */
static void unwind(Matcher *matcher, Attempt *attempt)
{
    vm_settle_fault(matcher);
    if (attempt->guards)
        matcher->choices.count = attempt->choices_outside_guards;
    attempt->guards = 0;
    if (matcher->frames.count > attempt->start.frames) {
        matcher->registers.count = matcher->frames.items[attempt->start.frames].end;
        matcher->frames.count = attempt->start.frames;
        attempt->base = (uint32_t)attempt->start.registers;
        attempt->wrapping = false;
    }
}

static Flow call_function(Matcher *matcher, Attempt *attempt, const uint32_t *at)
{
    if (matcher->frames.count - attempt->start.frames == MOST_CALL_DEPTH) {
        matcher->call.misuse = true;
        call_fail(&matcher->call, "functions call each other more than %d deep", MOST_CALL_DEPTH);
        return FLOW_FAIL;
    }
    const Routine *routine = &matcher->compiled->callables[at[2]];
    uint32_t base = add_registers(matcher, routine->registers), length = at[0] >> OPCODE_BITS;
    for (uint32_t i = 4; i < length; i++)
        matcher->registers.items[base + i - 4] = matcher->registers.items[attempt->base + at[i]];
    vec_push(matcher->heap, &matcher->frames, (Frame){attempt->pc, attempt->base, base, at[1], attempt->wrapping});
    attempt->pc = routine->entry;
    attempt->base = base;
    attempt->wrapping |= at[3];
    return FLOW_NEXT;
}

static Flow return_value(Matcher *matcher, Attempt *attempt, Val value)
{
    if (matcher->frames.count == attempt->start.frames) {
        attempt->value = value;
        return FLOW_DONE;
    }
    Frame frame = vec_pop(&matcher->frames);
    matcher->registers.count = frame.end;
    matcher->registers.items[frame.base + frame.result] = value;
    attempt->pc = frame.pc;
    attempt->base = frame.base;
    attempt->wrapping = frame.wrapping;
    return FLOW_NEXT;
}

static Flow raise_error(Matcher *matcher, Attempt *attempt, Val text)
{
    if (!call_string(&matcher->call, &text))
        return FLOW_FAIL;
    attempt->outcome = OUTCOME_ERROR;
    attempt->reason = arena_str(&matcher->scratch, val_text(text)).data;
    return FLOW_DONE;
}

static Flow ask_normal(Matcher *matcher, Attempt *attempt, const uint32_t *at, Val *registers)
{
    Val term = registers[at[2]];
    if (term.kind == VAL_OP)
        term = val_node(vm_to_node(matcher, term, DTYPE_UNKNOWN));
    registers[at[1]] = term;
    if (term.kind != VAL_NODE || !matcher->pass || graph_has(matcher->graph, term.id, NODE_NORMAL))
        return FLOW_NEXT;
    attempt->value = term;
    attempt->awaiting = at[1];
    attempt->last_work -= matcher->call.work; /* the work of other attempts is not this one's */
    return FLOW_NORMAL;
}

void vm_deliver(Matcher *matcher, Val normal)
{
    Attempt *attempt = vm_attempt(matcher);
    matcher->registers.items[attempt->base + attempt->awaiting] = normal;
    attempt->last_work += matcher->call.work;
    attempt->start.work = matcher->call.work;
}

static Flow test(Matcher *matcher, const uint32_t *at, Val *registers)
{
    Val value = registers[at[1]];
    bool is_subject = (uint8_t)at[0] == I_SUBJECT;
    if (!is_subject)
        value = call_truth(&matcher->call, value);
    if (at[2] != NO_REG && !val_is_known(value))
        registers[at[2]] = UNKNOWN;
    return (is_subject ? value.kind != VAL_UNKNOWN : is_true(value)) ? FLOW_NEXT : FLOW_FAIL;
}

static Flow unpack(Matcher *matcher, const uint32_t *at, Val *registers)
{
    Val list = registers[at[2]];
    bool is_list = call_list(&matcher->call, &list);
    if (is_list && list.count != at[3]) {
        call_fail(&matcher->call, "a list of %u items is taken apart into %u", list.count, at[3]);
        return FLOW_FAIL;
    }
    for (uint32_t i = 0; i < at[3]; i++)
        registers[at[1] + i] = is_list ? list.items[i] : UNKNOWN;
    return FLOW_NEXT;
}

/* `attempt->pc` is already past the instruction. An instruction that computes may open attempts of its own, which
 * moves both the attempt and its registers. */
static Flow step(Matcher *matcher, Attempt *attempt, const uint32_t *at, uint32_t state)
{
    Val *registers = matcher->registers.items + attempt->base;
    switch ((Opcode)(uint8_t)at[0]) {
    case I_CHOICE: vec_push(matcher->heap, &matcher->choices, (Choice){at[1], 0}); return FLOW_NEXT;
    case I_GUARD:
        if (!attempt->guards++)
            attempt->choices_outside_guards = matcher->choices.count;
        registers[at[1]] = val_int((int64_t)matcher->choices.count);
        vec_push(matcher->heap, &matcher->choices, (Choice){at[2], 0});
        return FLOW_NEXT;
    case I_CUT:
        attempt->guards--;
        matcher->choices.count = (size_t)registers[at[1]].integer;
        return FLOW_NEXT;
    case I_TEST:
    case I_SUBJECT: return test(matcher, at, registers);
    case I_ITERATE:
        registers[at[1]] = registers[at[2]];
        if (!call_list(&matcher->call, &registers[at[1]]))
            attempt->pc = at[3];
        return FLOW_NEXT;
    case I_CALL: matcher->call.work++; return call_function(matcher, attempt, at);
    case I_RETURN: return return_value(matcher, attempt, registers[at[1]]);
    case I_NORMAL: return ask_normal(matcher, attempt, at, registers);
    case I_MATCHED: attempt->outcome = MAX(attempt->outcome, OUTCOME_CONDITION); return FLOW_NEXT;
    case I_PROPOSE: return plan_rewrite(matcher, registers[at[1]], registers[at[2]]) ? FLOW_DONE : FLOW_FAIL;
    case I_ERROR: return raise_error(matcher, attempt, registers[at[2]]);
    case I_NOTE: vm_probe_note(matcher, at, registers); return FLOW_NEXT;
    case I_APPEND: vm_append(matcher, &registers[at[1]], registers[at[2] >> 1], at[2] & 1); return FLOW_NEXT;
    case I_UNPACK: return unpack(matcher, at, registers);
    default: break;
    }
    if ((uint8_t)at[0] < I_LOAD)
        return vm_match(matcher, at, registers, state) ? FLOW_NEXT : FLOW_FAIL;
    uint32_t result = attempt->base + at[1];
    Val value = vm_compute(matcher, at, registers);
    matcher->registers.items[result] = value;
    return FLOW_NEXT;
}

/* Runs the instructions that cannot fail or fault, which are most, with the place and the registers at hand. Returns
 * the first other one. */
static const uint32_t *run_straight(Matcher *matcher, const Attempt *attempt)
{
    const uint32_t *code = matcher->compiled->code.items, *at = code + attempt->pc;
    const Val *constants = matcher->compiled->constants.items;
    Val *registers = matcher->registers.items + attempt->base;
    for (;;) {
        const uint32_t *next = at + (at[0] >> OPCODE_BITS);
        switch ((Opcode)(uint8_t)at[0]) {
        case I_JUMP: next = code + at[1]; break;
        case I_BRANCH:
            if (!is_true(registers[at[1]]))
                next = code + at[is_false(registers[at[1]]) ? 2 : 3];
            break;
        case I_IF_NONE:
            if (registers[at[1]].kind == VAL_NONE)
                next = code + at[2];
            break;
        case I_NEXT:
            if (registers[at[2]].count) {
                registers[at[1]] = *registers[at[2]].items++;
                registers[at[2]].count--;
                matcher->call.work++;
            } else {
                next = code + at[3];
            }
            break;
        case I_LOAD: registers[at[1]] = constants[at[2]]; break;
        case I_MOVE: registers[at[1]] = registers[at[2]]; break;
        case I_OPTION: registers[at[1]] = matcher->options[at[2]]; break;
        case I_NOT: registers[at[1]] = operators_not(registers[at[2]]); break;
        case I_AND: registers[at[1]] = operators_and(registers[at[2]], registers[at[3]]); break;
        case I_OR: registers[at[1]] = operators_or(registers[at[2]], registers[at[3]]); break;
        case I_TRUTH:
            if (registers[at[2]].kind != VAL_BOOL)
                return at;
            registers[at[1]] = registers[at[2]];
            break;
        case I_TEST:
            if (!is_true(registers[at[1]]))
                return at;
            break;
        default: return at;
        }
        at = next;
    }
}

static void give_up(Matcher *matcher)
{
    matcher->call.fault = NULL;
    matcher->call.misuse = true;
    call_fail(&matcher->call, "one try takes more than %d steps", MOST_ATTEMPT_WORK);
    vm_settle_fault(matcher);
}

Pause vm_run(Matcher *matcher)
{
    const uint32_t *code = matcher->compiled->code.items;
    for (uint32_t state = 0;;) {
        Attempt *attempt = vm_attempt(matcher);
        const uint32_t *at = run_straight(matcher, attempt);
        attempt->pc = (uint32_t)(at - code) + (at[0] >> OPCODE_BITS);
        Flow flow = step(matcher, attempt, at, state);
        state = 0;
        if (flow == FLOW_DONE || flow == FLOW_NORMAL)
            return flow == FLOW_DONE ? PAUSE_DONE : PAUSE_NORMAL;
        attempt = vm_attempt(matcher);
        if (UNLIKELY(matcher->call.work > attempt->last_work)) {
            give_up(matcher);
            return PAUSE_DONE;
        }
        if (flow == FLOW_NEXT && !matcher->call.fault)
            continue;
        if (UNLIKELY(matcher->probe))
            vm_probe_failure(matcher, at);
        if (UNLIKELY(matcher->call.fault))
            unwind(matcher, attempt);
        if (matcher->choices.count == attempt->start.choices)
            return PAUSE_DONE;
        Choice choice = vec_pop(&matcher->choices);
        attempt->pc = choice.pc;
        state = choice.state;
        matcher->call.work++;
    }
}

void vm_finish(Matcher *matcher)
{
    while (vm_run(matcher) == PAUSE_NORMAL) {
        const char *error = NULL;
        NodeId normal = vm_normalise(matcher, vm_attempt(matcher)->value.id, &error);
        if (!normal) {
            Attempt *attempt = vm_attempt(matcher);
            attempt->outcome = error ? OUTCOME_ERROR : OUTCOME_CONDITION;
            attempt->reason = error;
            attempt->value = UNKNOWN;
            return;
        }
        vm_deliver(matcher, vm_hold(matcher, normal));
    }
}
