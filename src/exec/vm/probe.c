#include "exec/probe.h"

#include "exec/vm/misses.h"

enum { PROBE_STEPS = 100000, WORK_PER_STEP = 64 };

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
