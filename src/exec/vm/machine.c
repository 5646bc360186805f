/* The loop that runs bytecode: control, backtracking and calls. It never recurses for a function or for `normal()`. */
#include "exec/vm/vm.h"

typedef enum Flow { FLOW_NEXT, FLOW_FAIL, FLOW_DONE, FLOW_NORMAL } Flow;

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

static Flow refuse_call(Matcher *matcher)
{
    matcher->call.misuse = true;
    call_fail(&matcher->call, "functions call each other more than %d deep", MAX_CALL_DEPTH);
    return FLOW_FAIL;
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
    if (term.kind != VAL_NODE || !vm_settle(matcher, term, DTYPE_UNKNOWN) || !matcher->pass ||
        graph_has(matcher->graph, term.id, NODE_NORMAL))
        return FLOW_NEXT;
    attempt->value = term;
    attempt->awaiting = at[1];
    attempt->last_work -= matcher->call.work; /* the work of other attempts is not this one's */
    return FLOW_NORMAL;
}

void vm_deliver(Matcher *matcher, Val normal)
{
    Attempt *attempt = vm_attempt(matcher);
    assert(normal.kind == VAL_NODE && attempt->base + attempt->awaiting < matcher->registers.count);
    matcher->registers.items[attempt->base + attempt->awaiting] = normal;
    attempt->last_work += matcher->call.work;
    attempt->start.work = matcher->call.work;
}

static Flow test(Matcher *matcher, const uint32_t *at, Val *registers)
{
    Val value = registers[at[1]];
    bool is_scrutinee = (uint8_t)at[0] == I_SCRUTINEE;
    if (!is_scrutinee)
        value = call_truth(&matcher->call, value);
    if (at[2] != NO_REG && !val_is_known(value))
        registers[at[2]] = UNKNOWN;
    bool holds = is_scrutinee ? value.kind != VAL_UNKNOWN : is_true(value);
    return holds ? FLOW_NEXT : FLOW_FAIL;
}

static Flow unpack(Matcher *matcher, const uint32_t *at, Val *registers)
{
    Val list = registers[at[2]];
    bool is_list = call_list(&matcher->call, &list);
    if (is_list && list.count != at[3]) {
        call_fail(&matcher->call, "a list of %u item%s is taken apart into %u", list.count, plural_s(list.count),
                  at[3]);
        return FLOW_FAIL;
    }
    for (uint32_t i = 0; i < at[3]; i++)
        registers[at[1] + i] = is_list ? list.items[i] : UNKNOWN;
    return FLOW_NEXT;
}

/* These build, cost much, or depend on the sweep. */
static bool ends_screening(Opcode opcode)
{
    return opcode >= I_BUILD || opcode == I_NORMAL || opcode == I_PROPOSE || opcode == I_ERROR ||
           opcode == I_NEIGHBOURS;
}

/* `attempt->pc` is already past the instruction. An instruction that computes may open attempts of its own, which
 * moves both the attempt and its registers. */
static Flow step(Matcher *matcher, Attempt *attempt, const uint32_t *at, uint32_t state)
{
    Val *registers = matcher->registers.items + attempt->base;
    Opcode opcode = (Opcode)(uint8_t)at[0];
    if (attempt->is_screening && ends_screening(opcode)) {
        attempt->value = val_bool(true);
        return FLOW_DONE;
    }
    switch (opcode) {
    case I_TEST:
    case I_SCRUTINEE: return test(matcher, at, registers);
    case I_ITERATE:
        registers[at[1]] = registers[at[2]];
        if (!call_list(&matcher->call, &registers[at[1]]))
            attempt->pc = at[3];
        return FLOW_NEXT;
    case I_CALL: return vm_may_call(matcher, attempt) ? FLOW_FAIL /* out of work */ : refuse_call(matcher);
    case I_RETURN: attempt->value = registers[at[1]]; return FLOW_DONE;
    case I_NORMAL: return ask_normal(matcher, attempt, at, registers);
    case I_PROPOSE: return vm_propose(matcher, registers[at[1]], registers[at[2]]) ? FLOW_DONE : FLOW_FAIL;
    case I_ERROR: return raise_error(matcher, attempt, registers[at[2]]);
    case I_NOTE:
        if (matcher->probe) /* it does not look into the computing of facts */
            vm_probe_note(matcher, at, registers);
        return FLOW_NEXT;
    case I_LIST: registers[at[1]] = vm_gather(matcher, at + 2, (at[0] >> OPCODE_BITS) - 2, registers); return FLOW_NEXT;
    case I_APPEND: vm_append(matcher, &registers[at[1]], registers[at[2] >> 1], at[2] & 1); return FLOW_NEXT;
    case I_UNPACK: return unpack(matcher, at, registers);
    default: break;
    }
    if (opcode < I_LOAD)
        return vm_match(matcher, at, registers, state) ? FLOW_NEXT : FLOW_FAIL;
    uint32_t result = attempt->base + at[1];
    Val value = vm_compute(matcher, at, registers);
    matcher->registers.items[result] = value;
    return FLOW_NEXT;
}

static void give_up(Matcher *matcher)
{
    const Rule *rule = vm_attempt(matcher)->rule;
    if (rule && matcher->budget->work > matcher->budget->max_work)
        budget_step(matcher->budget, rule);
    matcher->call.fault = NULL;
    matcher->call.misuse = !matcher->budget->spent;
    call_fail(&matcher->call, "one try takes more than %d steps", MAX_ATTEMPT_WORK);
    vm_settle_fault(matcher);
    if (rule && vm_attempt(matcher)->in_sweep && ++matcher->overruns[rule->def.index] == MAX_OVERRUNS)
        diag_warning(matcher->diags, rule->def.decl->span, "`%s` has run out of steps %d times, and is tried no more",
                     rule->def.name.data, MAX_OVERRUNS);
}

Pause vm_run(Matcher *matcher)
{
    assert(matcher->attempts.count > 0);
    const uint32_t *code = matcher->compiled->code.items;
    for (uint32_t state = 0;;) {
        Attempt *attempt = vm_attempt(matcher);
        const uint32_t *at = vm_run_straight(matcher, attempt);
        attempt->pc = (uint32_t)(at - code) + (at[0] >> OPCODE_BITS);
        Flow flow = UNLIKELY(matcher->call.fault) ? FLOW_FAIL : step(matcher, attempt, at, state);
        state = 0;
        if (flow == FLOW_DONE)
            return PAUSE_DONE;
        if (flow == FLOW_NORMAL)
            return PAUSE_NORMAL;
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
