#include "exec/vm/misses.h"

enum { MAX_EVALUATIONS = 20000 };

/* Other attempts are for `normal()`, a `where` or an operator's meaning. */
static bool is_watched(const Matcher *matcher)
{
    return matcher->probe->is_trying && matcher->attempts.count == 1;
}

static uint32_t add_evaluation(Probe *probe, Evaluation evaluation)
{
    if (probe->current.count == MAX_EVALUATIONS)
        return 0;
    evaluation.depth = (uint32_t)probe->open.count;
    vec_push(probe->matcher->heap, &probe->current, evaluation);
    return (uint32_t)probe->current.count;
}

void vm_probe_note(Matcher *matcher, const uint32_t *at, const Val *registers)
{
    Probe *probe = matcher->probe;
    if (!is_watched(matcher))
        return;
    if (at[2] == NO_REG) {
        if (!probe->open.count)
            probe->current.count = 0;
        uint32_t place = add_evaluation(probe, (Evaluation){.note = &probe->notes->list.items[at[1]]});
        vec_push(matcher->heap, &probe->open, place);
        return;
    }
    uint32_t place = vec_pop(&probe->open);
    if (place) {
        probe->current.items[place - 1].value = registers[at[2]];
        probe->current.items[place - 1].is_done = true;
    }
}

/* The further root whose very top the note is, or NULL. */
static const Note *root_around(const Probe *probe, const Note *note)
{
    Reg reg = note->reg;
    while (note && ((note->kind == NOTE_PATTERN && note->reg == reg) || note->kind == NOTE_EACH))
        note = notes_parent(probe->notes, note);
    return note && note->kind == NOTE_ROOT ? note : NULL;
}

static Miss read_mismatch(const Probe *probe, const uint32_t *at, const Note *note, const Val *registers)
{
    Miss miss = {MISS_DIFFERS, note, .found = registers[note->reg]};
    Opcode opcode = (Opcode)(uint8_t)at[0];
    if (note->kind == NOTE_ROOT || ((opcode == I_NODE || opcode == I_DISTINCT) && root_around(probe, note)))
        return (Miss){MISS_PARTNER, .note = root_around(probe, note)};
    switch (opcode) {
    case I_TEST:
    case I_SCRUTINEE: miss.kind = MISS_GOAL; break;
    case I_CONST: miss.kind = MISS_VARIABLE; break;
    case I_KEY: miss.kind = MISS_KEY; break;
    case I_REST: miss.kind = MISS_EXTRA; break;
    case I_SAME:
        if (note->kind == NOTE_EACH && probe->item_miss.kind)
            return probe->item_miss;
        return (Miss){MISS_UNEQUAL, note, registers[at[2]], .other = registers[at[1]]};
    case I_CHAIN:
        if (miss.found.kind == VAL_NODE && graph_op(probe->matcher->graph, miss.found.id) == at[3])
            miss.kind = MISS_CHAIN;
        break;
    case I_LENGTH: return (Miss){MISS_INPUTS, note, miss.found, .other = registers[at[1]]};
    case I_OPERAND:
    case I_SWAP:
    case I_TAKE:
    case I_PICK:
    case I_RUN:
    case I_LAST_RUN: miss.kind = MISS_INPUTS; break;
    default: break;
    }
    return miss;
}

static Miss with_attribute(const Probe *probe, Miss miss, const Val *registers)
{
    for (const Note *note = miss.note; note && note->kind == NOTE_PATTERN; note = notes_parent(probe->notes, note)) {
        const Note *parent = notes_parent(probe->notes, note);
        if (parent && parent->kind == NOTE_KEY && !miss.key) {
            miss.key = parent;
            miss.attribute = registers[note->reg];
        }
    }
    return miss;
}

static Miss read_miss(const Probe *probe, const uint32_t *at)
{
    const Matcher *matcher = probe->matcher;
    const Note *note = notes_at(probe->notes, (uint32_t)(at - matcher->compiled->code.items));
    const Val *registers = matcher->registers.items + vm_attempt(matcher)->base;
    bool has_reg = note && note->reg != NO_REG;
    if (has_reg && !matcher->call.fault)
        return with_attribute(probe, read_mismatch(probe, at, note, registers), registers);
    Miss miss = {matcher->is_refusal ? MISS_REFUSED : MISS_FAULT, note, NONE, NONE, .reason = matcher->call.fault};
    if (has_reg)
        miss.found = registers[note->reg];
    return miss;
}

static bool is_near(const Matcher *matcher, Miss miss)
{
    const Graph *graph = matcher->graph;
    for (const Note *note = miss.note; note; note = notes_parent(matcher->probe->notes, note))
        if (note->kind != NOTE_PATTERN)
            return true;
    return (miss.kind != MISS_DIFFERS && miss.kind != MISS_VARIABLE) || miss.found.kind != VAL_NODE ||
           graph_producer(graph, miss.found.id) != graph_producer(graph, vm_attempt(matcher)->self);
}

static bool is_further(const Probe *probe, Outcome reached, bool near, uint32_t progress)
{
    if (reached != probe->reached)
        return reached > probe->reached;
    if (near != probe->trial.is_near)
        return near;
    return progress > probe->trial.progress;
}

/* Keeps the miss if it is further than all before it. */
static void weigh(Probe *probe, Miss miss, const uint32_t *at)
{
    Matcher *matcher = probe->matcher;
    const Attempt *attempt = vm_attempt(matcher);
    Trial *trial = &probe->trial;
    uint32_t place = (uint32_t)(at - matcher->compiled->code.items);
    if (matcher->frames.count > attempt->start.frames)
        place = matcher->frames.items[attempt->start.frames].pc - 1; /* the outermost call */
    uint32_t progress = notes_progress(probe->notes, matcher->compiled->rules[attempt->rule->def.index].entry, place);
    Outcome reached = miss.kind == MISS_REFUSED ? OUTCOME_REFUSED : OUTCOME_NO_MATCH;
    bool near = is_near(matcher, miss);
    if (trial->miss.kind && !is_further(probe, reached, near, progress))
        return;
    probe->reached = reached;
    trial->miss = miss;
    trial->is_near = near;
    trial->progress = progress;
    trial->evaluations.count = 0;
    for (size_t i = 0; (miss.kind == MISS_GOAL || probe->open.count) && i < probe->current.count; i++)
        vec_push(matcher->heap, &trial->evaluations, probe->current.items[i]);
}

void vm_probe_failure(Matcher *matcher, const uint32_t *at)
{
    Probe *probe = matcher->probe;
    if (!is_watched(matcher))
        return;
    Miss miss = read_miss(probe, at);
    if (matcher->call.fault || !vm_attempt(matcher)->guards) {
        weigh(probe, miss, at);
        probe->open.count = 0;
    } else if (!probe->open.count) {
        probe->item_miss = miss;
    } else if (miss.kind != MISS_GOAL) {
        add_evaluation(probe, (Evaluation){miss.note, .is_done = true, .value = val_bool(false), .miss = miss});
    }
}
