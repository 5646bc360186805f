#include "exec/probe.h"

#include "exec/vm/vm.h"

enum { PROBE_STEPS = 100000, WORK_PER_STEP = 64, MAX_EVALUATIONS = 20000 };

struct Probe {
    Matcher *matcher;
    const Notes *notes;
    Budget budget;
    Diags *diags;       /* what the run has said already, or would never say */
    IdVec normal_forms; /* the run's marks, which are set aside since they are for its pass */
    uint32_t serials;   /* the graph's count, which a copy of a nested graph would advance */
    bool is_trying;
    Trial trial;
    Outcome reached;     /* by the trial's miss */
    Miss item_miss;      /* the last within a run of items */
    Evaluations current; /* of the outermost expression that was begun last */
    IdVec open;          /* places in `current`, counted from 1; 0 for what was cut off */
};

Probe *probe_new(const Compiled *annotated, Graph *graph, const Val *options)
{
    Probe *probe = heap_new(graph->heap, Probe, 1);
    probe->notes = annotated->notes;
    probe->diags = diag_new(graph->heap);
    probe->budget.last_step = heap_new(graph->heap, uint64_t, annotated->program->rules.count);
    probe->matcher = matcher_new(annotated, graph, options, &probe->budget, probe->diags);
    probe->matcher->probe = probe;
    matcher_give_reasons(probe->matcher);
    return probe;
}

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
    Reg subject = note->subject;
    while (note && ((note->kind == NOTE_PATTERN && note->subject == subject) || note->kind == NOTE_EACH))
        note = notes_parent(probe->notes, note);
    return note && note->kind == NOTE_ROOT ? note : NULL;
}

static Miss read_mismatch(const Probe *probe, const uint32_t *at, const Note *note, const Val *registers)
{
    Miss miss = {MISS_DIFFERS, note, .found = registers[note->subject]};
    Opcode opcode = (Opcode)(uint8_t)at[0];
    if (note->kind == NOTE_ROOT || ((opcode == I_NODE || opcode == I_DISTINCT) && root_around(probe, note)))
        return (Miss){MISS_PARTNER, .note = root_around(probe, note)};
    switch (opcode) {
    case I_TEST:
    case I_SUBJECT: miss.kind = MISS_GOAL; break;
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
            miss.attribute = registers[note->subject];
        }
    }
    return miss;
}

static Miss read_miss(const Probe *probe, const uint32_t *at)
{
    const Matcher *matcher = probe->matcher;
    const Note *note = notes_at(probe->notes, (uint32_t)(at - matcher->compiled->code.items));
    const Val *registers = matcher->registers.items + vm_attempt(matcher)->base;
    bool has_subject = note && note->subject != NO_REG;
    if (has_subject && !matcher->call.fault)
        return with_attribute(probe, read_mismatch(probe, at, note, registers), registers);
    return (Miss){matcher->is_refusal ? MISS_REFUSED : MISS_FAULT, note, has_subject ? registers[note->subject] : NONE,
                  NONE, .reason = matcher->call.fault};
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

/* Keeps the miss if it is further than all before it. */
static void weigh(Probe *probe, Miss miss, const uint32_t *at)
{
    Matcher *matcher = probe->matcher;
    const Attempt *attempt = vm_attempt(matcher);
    Trial *trial = &probe->trial;
    bool is_in_call = matcher->frames.count > attempt->start.frames;
    uint32_t place = is_in_call ? matcher->frames.items[attempt->start.frames].pc - 1
                                : (uint32_t)(at - matcher->compiled->code.items);
    uint32_t progress = notes_progress(probe->notes, matcher->compiled->rules[attempt->rule->def.index].entry, place);
    Outcome reached = miss.kind == MISS_REFUSED ? OUTCOME_REFUSED : OUTCOME_NO_MATCH;
    bool near = is_near(matcher, miss);
    bool is_further = reached != probe->reached ? reached > probe->reached
                      : near != trial->is_near  ? near
                                                : progress > trial->progress;
    if (trial->miss.kind && !is_further)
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

static bool may_normalise(const Compiled *compiled, const Pass *pass)
{
    unsigned reads = 0;
    vec_each (member, &pass->members)
        reads |= compiled->rules[member->rule->def.index].reads;
    for (size_t i = 0; i < compiled->program->conditions.count; i++)
        reads |= compiled->conditions[i].reads;
    return reads & READS_NORMAL;
}

void probe_enter(Probe *probe, const Pass *pass, const bool *enabled)
{
    Matcher *matcher = probe->matcher;
    Graph *graph = matcher->graph;
    probe->diags->heap.trap = graph->heap->trap;
    graph_track(graph);
    probe->serials = graph->serials;
    matcher_set_pass(matcher, pass, enabled);
    for (NodeId node = may_normalise(matcher->compiled, pass) ? graph->node_count : 0; node-- > 0;) {
        if (graph_has(graph, node, NODE_NORMAL))
            vec_push(graph->heap, &probe->normal_forms, node);
        graph->nodes[node].flags &= (uint8_t)~NODE_NORMAL;
    }
}

/* Ends the last try, and grants the next one its steps. */
static void reset(Probe *probe)
{
    if (probe->is_trying)
        matcher_end(probe->matcher);
    probe->is_trying = false;
    probe->budget = (Budget){.max_steps = PROBE_STEPS,
                             .max_work = (uint64_t)PROBE_STEPS * WORK_PER_STEP,
                             .last_step = probe->budget.last_step};
}

void probe_leave(Probe *probe)
{
    reset(probe);
    matcher_set_pass(probe->matcher, NULL, NULL);
    probe->matcher->graph->serials = probe->serials;
    while (probe->normal_forms.count)
        probe->matcher->graph->nodes[vec_pop(&probe->normal_forms)].flags |= NODE_NORMAL;
}

bool probe_holds(Probe *probe, uint32_t condition, NodeId value)
{
    reset(probe);
    return matcher_holds(probe->matcher, condition, value);
}

static bool excludes(Probe *probe, const Pass *pass, NodeId value)
{
    return pass->where && !probe_holds(probe, pass->where - 1, value);
}

const Pass *probe_excluded_by(Probe *probe, uint32_t member, NodeId value)
{
    const Pass *pass = probe->matcher->pass;
    for (const Via *via = pass->members.items[member].via; via; via = via->next)
        if (excludes(probe, via->pass, value))
            return via->pass;
    return excludes(probe, pass, value) ? pass : NULL;
}

/* A native rule, or a try that was given up, ends without an instruction that failed. */
static void add_plain_miss(Probe *probe)
{
    Trial *trial = &probe->trial;
    const char *reason = probe->budget.spent ? "`normal` does not come to an end" : matcher_reason(probe->matcher);
    trial->miss = (Miss){trial->outcome == OUTCOME_REFUSED ? MISS_REFUSED : MISS_FAULT, .reason = reason};
    trial->evaluations.count = 0;
    trial->is_near = true;
}

const Trial *probe_try(Probe *probe, const Rule *rule, NodeId value)
{
    Trial *trial = &probe->trial;
    reset(probe);
    *trial = (Trial){.evaluations = trial->evaluations, .matcher = probe->matcher};
    trial->evaluations.count = probe->open.count = 0;
    probe->item_miss.kind = MISS_NONE;
    probe->is_trying = true;
    trial->outcome = matcher_try(probe->matcher, rule, value);
    if (trial->outcome >= OUTCOME_READY)
        trial->is_near = true;
    else if (probe->budget.spent || (trial->outcome != OUTCOME_NO_MATCH && !trial->miss.kind))
        add_plain_miss(probe);
    return trial;
}
