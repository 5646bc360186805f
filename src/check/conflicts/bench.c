/* The engine, on one witness. */
#include "check/conflicts/lab.h"
#include "formats/text/text.h"
#include "graph/operand.h"
#include "graph/uses.h"

enum { MAX_STEPS = 300, MAX_WORK = 1 << 20, MAX_OPERANDS = 32 };

static bool read_witness(void *context, Graph *graph, Diags *diags)
{
    const Lab *lab = context;
    return text_read(graph, &lab->witness->source, lab->program, diags);
}

/* Graph text may describe any node. One that no rule would be allowed to build proves nothing. */
static bool is_valid(Graph *graph, NodeId node)
{
    Val inputs[MAX_OPERANDS];
    uint32_t arity = graph_arity(graph, node);
    if (!(graph_op_of(graph, node)->flags & OP_IN_DIALECT) || arity > MAX_OPERANDS)
        return true;
    for (uint32_t i = 0; i < arity; i++)
        inputs[i] = val_node(graph_operand(graph, node, i));
    const NodeExtra *extra = graph_extra(graph, node);
    NodeSpec spec = {graph_op(graph, node), inputs, arity, extra->attrs, .attr_count = extra->attr_count};
    spec.output_count = graph_output_count(graph, node);
    const char *why;
    NodeId copy = operand_build(graph, &graph->arena, &spec, &why);
    graph_release(graph, copy);
    return copy && !graph->dialect->is_impossible(graph, node);
}

bool bench_read(Lab *lab, const Witness *witness)
{
    heap_close(lab->bench);
    lab->witness = witness;
    lab->unheard = diag_new(lab->bench);
    lab->graph = graph_new(lab->bench, &lab->program->ops);
    vec_each (option, &lab->program->options)
        lab->settings->options[(*option)->def.index] = (*option)->initial;
    for (uint32_t i = 0; i < witness->switch_count; i++)
        lab->settings->options[witness->switches[i]].integer ^= 1;
    if (!read_witness(lab, lab->graph, lab->unheard) || !run_prepare(lab->settings, lab->graph, lab->unheard))
        return false;
    graph_each_node (node, lab->graph, MAIN_REGION)
        if (!is_valid(lab->graph, node))
            return false;
    graph_track(lab->graph);
    return true;
}

static NodeId value_at(const Graph *graph, const Position *position)
{
    NodeId value = graph_operand(graph, graph_region(graph, MAIN_REGION)->result, 0);
    for (uint32_t i = 0; position && i < position->depth && value; i++)
        value = graph_operand(graph, graph_producer(graph, value), position->path[i]);
    return graph_op(graph, value) == OP_INPUT ? NO_NODE : value;
}

Outcome bench_try(Lab *lab, const Pass *pass, uint32_t member, const Position *position, bool commits)
{
    NodeId value = value_at(lab->graph, position);
    if (!value)
        return OUTCOME_NO_MATCH;
    Budget budget = {.max_steps = MAX_STEPS,
                     .max_work = MAX_WORK,
                     .last_step = heap_new(lab->bench, uint64_t, lab->program->rules.count)};
    bool *enabled = memset(heap_new(lab->bench, bool, pass->members.count), true, pass->members.count);
    Matcher *matcher = matcher_new(lab->compiled, lab->graph, lab->settings->options, &budget, lab->unheard);
    matcher_set_pass(matcher, pass, enabled);
    bool applies = matcher_applies(matcher, member, value);
    Outcome outcome = matcher_try(matcher, pass->members.items[member].rule, value);
    outcome = applies ? outcome : MIN(outcome, OUTCOME_CONDITION);
    if (commits && outcome == OUTCOME_READY)
        matcher_commit(matcher, &(Change){0});
    matcher_end(matcher);
    matcher_set_pass(matcher, NULL, NULL);
    matcher_free(matcher);
    return outcome;
}

RunEnd bench_run(Lab *lab, const Step *step)
{
    lab->step = *step;
    lab->step.next = NULL;
    lab->settings->steps = &lab->step;
    lab->settings->max_rewrites = MAX_STEPS;
    lab->settings->max_work = MAX_WORK;
    lab->counts = heap_new(lab->bench, RuleCounts, lab->program->rules.count);
    RunRequest request = {lab->compiled, lab->settings, .counts = lab->counts};
    return run_program(&request, lab->graph, lab->unheard);
}

Replay bench_replay(Lab *lab)
{
    return (Replay){lab->compiled, lab->settings, read_witness, lab};
}
