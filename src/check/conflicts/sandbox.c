/* The engine, on one witness. */
#include "check/conflicts/checker.h"
#include "formats/text/text.h"
#include "graph/operand.h"
#include "graph/uses.h"

enum { MAX_STEPS = 300, MAX_WORK = 1 << 20, MAX_OPERANDS = 32 };

static bool read_witness(void *context, Graph *graph, Diags *diags)
{
    const Checker *checker = context;
    return text_read(graph, &checker->witness->source, checker->program, diags);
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

bool sandbox_read(Checker *checker, const Witness *witness)
{
    heap_close(checker->sandbox);
    checker->witness = witness;
    checker->unheard = diag_new(checker->sandbox);
    checker->graph = graph_new(checker->sandbox, &checker->program->ops);
    vec_each (option, &checker->program->options)
        checker->settings->options[(*option)->def.index] = (*option)->initial;
    for (uint32_t i = 0; i < witness->switch_count; i++)
        checker->settings->options[witness->switches[i]].integer ^= 1;
    if (!read_witness(checker, checker->graph, checker->unheard) ||
        run_prepare(checker->settings, checker->graph, checker->unheard) != RUN_DONE)
        return false;
    graph_each_node (node, checker->graph, MAIN_REGION)
        if (!is_valid(checker->graph, node))
            return false;
    graph_track(checker->graph);
    return true;
}

static NodeId value_at(const Graph *graph, const Position *position)
{
    NodeId value = graph_operand(graph, graph_region(graph, MAIN_REGION)->result, 0);
    for (uint32_t i = 0; position && i < position->depth && value; i++)
        value = graph_operand(graph, graph_producer(graph, value), position->path[i]);
    return graph_op(graph, value) == OP_INPUT ? NO_NODE : value;
}

Matcher *sandbox_matcher(Checker *checker)
{
    Budget *budget = heap_new(checker->sandbox, Budget, 1);
    *budget = (Budget){.max_steps = MAX_STEPS,
                       .max_work = MAX_WORK,
                       .last_step = heap_new(checker->sandbox, uint64_t, checker->program->rules.count)};
    return matcher_new(checker->compiled, checker->graph, checker->settings->options, budget, checker->unheard);
}

Outcome sandbox_try(Checker *checker, const Pass *pass, uint32_t member, const Position *position, bool commits)
{
    NodeId value = value_at(checker->graph, position);
    if (!value)
        return OUTCOME_NO_MATCH;
    bool *enabled = memset(heap_new(checker->sandbox, bool, pass->members.count), true, pass->members.count);
    Matcher *matcher = sandbox_matcher(checker);
    matcher_set_pass(matcher, pass, enabled);
    bool applies = matcher_applies(matcher, member, value);
    Outcome outcome = matcher_try(matcher, pass->members.items[member].rule, value);
    if (!applies)
        outcome = MIN(outcome, OUTCOME_CONDITION);
    if (commits && outcome == OUTCOME_READY)
        matcher_commit(matcher, &(Change){0});
    matcher_end(matcher);
    matcher_set_pass(matcher, NULL, NULL);
    matcher_free(matcher);
    return outcome;
}

RunEnd sandbox_run(Checker *checker, const Step *step)
{
    checker->step = *step;
    checker->step.next = NULL;
    checker->settings->steps = &checker->step;
    checker->settings->max_rewrites = MAX_STEPS;
    checker->settings->max_work = MAX_WORK;
    checker->counts = heap_new(checker->sandbox, RuleCounts, checker->program->rules.count);
    RunRequest request = {checker->compiled, checker->settings, .counts = checker->counts};
    return run_program(&request, checker->graph, checker->unheard);
}

Replay sandbox_replay(Checker *checker)
{
    return (Replay){checker->compiled, checker->settings, read_witness, checker};
}
