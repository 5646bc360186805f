/* `run_node` and `run_region` recurse as graphs nest and functions call each other. */
#include "dialects/onnx/execute/execute.h"

#include "dialects/onnx/eval/contrib.h"
#include "dialects/onnx/eval/eval.h"
#include "dialects/onnx/execute/internal.h"
#include "dialects/onnx/infer/infer.h"

/* Running any node or body takes about as long as computing so many elements. */
enum { STEP_WORK = 64 };
/* So many multiply-adds take about as long as computing one element. */
enum { STEPS_PER_WORK = 32 };

/* The values of one call of a function, or of the node that was asked for, with those of all nested graphs. */
struct Frame {
    Graph *graph;
    Execution *execution;
    const Caller *caller;
    uint32_t depth;
    IntMap places; /* in `values`, counted from 1 */
    Vec(Datum) values;
};

static void set_value(Frame *frame, NodeId value, Datum datum)
{
    Heap *heap = frame->graph->heap;
    uint32_t *place = intmap_at(heap, &frame->places, value);
    if (!*place) {
        vec_push(heap, &frame->values, (Datum){0});
        *place = (uint32_t)frame->values.count;
    }
    datum_put(heap, &frame->values.items[*place - 1], datum);
}

/* The frame or the graph still owns it. False for a value that the file holds in a form that has no tensor. */
static bool borrow_value(const Frame *frame, NodeId value, Datum *datum)
{
    uint32_t place = intmap_get(&frame->places, graph_uncaptured(frame->graph, value));
    assert(place <= frame->values.count && (!place || frame->values.items));
    *datum = datum_of(graph_constant(frame->graph, value));
    if (place)
        *datum = frame->values.items[place - 1];
    return !value || place || datum->kind;
}

static void free_frame(Frame *frame)
{
    Heap *heap = frame->graph->heap;
    vec_each (datum, &frame->values)
        datum_free(heap, datum);
    vec_free(heap, &frame->values);
    intmap_free(heap, &frame->places);
}

static bool spend(Execution *execution, uint64_t work)
{
    execution->work += work;
    return execution->work <= execution->max_work;
}

/* Bodies */

static bool run_node(Frame *frame, NodeId node, Arena *scratch, Datum *outputs);

static bool run_inner_node(Frame *frame, NodeId node)
{
    Graph *graph = frame->graph;
    Arena scratch = {.heap = graph->heap};
    uint32_t count = graph_output_count(graph, node);
    Datum *outputs = arena_new(&scratch, Datum, count);
    bool is_done = run_node(frame, node, &scratch, outputs);
    uint64_t work = STEP_WORK;
    for (uint32_t i = 0; is_done && i < count; i++) {
        work += outputs[i].items.count + datum_elements(&outputs[i]);
        set_value(frame, graph_output(graph, node, i), outputs[i]);
    }
    arena_free(&scratch);
    return is_done && spend(frame->execution, work);
}

/* Inputs past the first `given` are omitted, and outputs past the first `wanted` are dropped. */
static bool run_region(Frame *frame, RegionId id, const Datum *inputs, size_t given, Datum *outputs, uint32_t wanted)
{
    Graph *graph = frame->graph;
    const Region *region = graph_region(graph, id);
    if (frame->depth == MAX_NESTING || given > region->inputs.count || wanted > graph_arity(graph, region->result) ||
        !spend(frame->execution, STEP_WORK))
        return false;
    for (size_t i = 0; i < region->inputs.count; i++) {
        Datum input = {0};
        if (i < given)
            input = datum_copy(graph->heap, &inputs[i]);
        set_value(frame, region->inputs.items[i], input);
    }
    coverage_add(graph->heap, frame->execution->coverage, (Branch){id, .has_run = true});
    bool is_done = true;
    frame->depth++;
    for (NodeId node = region->first; node && is_done; node = graph->infos[node].next)
        is_done = graph_op(graph, node) < OP_FIRST || run_inner_node(frame, node);
    frame->depth--;
    for (uint32_t i = 0; i < wanted && is_done; i++) {
        Datum result;
        is_done = borrow_value(frame, graph_operand(graph, region->result, i), &result) && result.kind;
        datum_put(graph->heap, &outputs[i], datum_copy(graph->heap, &result));
    }
    return is_done;
}

static bool run_body(const Step *step, RegionId body, const Datum *inputs, Datum *outputs)
{
    const Region *region = graph_region(step->ctx.graph, body);
    return run_region(step->frame, body, inputs, region->inputs.count, outputs,
                      graph_arity(step->ctx.graph, region->result));
}

static bool run_call(Step *step, RegionId function)
{
    OpContext *ctx = &step->ctx;
    Caller caller = {ctx->node, graph_region(ctx->graph, function), ctx->caller};
    Frame frame = {ctx->graph, step->execution, &caller, .depth = step->frame->depth};
    bool is_done = run_region(&frame, function, step->inputs, ctx->input_count, step->outputs, ctx->output_count);
    free_frame(&frame);
    return is_done;
}

/* Nodes */

/* It is a node only if its value is a parameter of the function around it. */
static bool execute_constant(Step *step)
{
    OpContext *ctx = &step->ctx;
    const NodeExtra *extra = graph_extra(ctx->graph, ctx->node);
    if (extra->attr_count != 1 || !operator_shape(operator_named("Constant"), ctx))
        return false;
    Val value = ctx_attr(ctx, extra->attrs[0].name);
    if (value.kind == VAL_TENSOR)
        step->outputs[0] = datum_of(tensor_retain(value.tensor));
    else if (dtype_is_numeric(ctx->out[0].dtype))
        step->outputs[0] = datum_of(val_to_tensor(ctx->scratch, value, ctx->out[0].dtype, DTYPE_F32));
    return step->outputs[0].kind != DATUM_ABSENT;
}

/* NULL for an operator that works on tensors alone. */
static Action *action_of(const Operator *standard)
{
    static const struct {
        const char *name;
        Action *action;
    } ACTIONS[] = {
        {"Constant", execute_constant},
        {"Identity", execute_identity},
        {"If", execute_if},
        {"Loop", execute_loop},
        {"Scan", execute_scan},
        {"SequenceMap", execute_sequence_map},
        {"SequenceEmpty", execute_sequence_empty},
        {"SequenceConstruct", execute_sequence_construct},
        {"SequenceInsert", execute_sequence_insert},
        {"SequenceErase", execute_sequence_erase},
        {"SequenceAt", execute_sequence_at},
        {"SequenceLength", execute_sequence_length},
        {"SplitToSequence", execute_split_to_sequence},
        {"ConcatFromSequence", execute_concat_from_sequence},
        {"Optional", execute_optional},
        {"OptionalHasElement", execute_has_element},
        {"OptionalGetElement", execute_get_element},
    };
    if (standard->kernel && standard->rule != shape_identity)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++)
        if (strcmp(ACTIONS[i].name, standard->name) == 0)
            return ACTIONS[i].action;
    return NULL;
}

/* In a nested graph or a function, the arithmetic is charged before it is done. */
static bool evaluate_within_limit(Step *step)
{
    Execution *execution = step->execution;
    if (!step->frame->depth)
        return eval_in_context(&step->ctx, execution->max_bytes);
    assert(execution->work <= execution->max_work);
    double work_left = (double)(execution->max_work - execution->work), steps_left = work_left * STEPS_PER_WORK;
    step->ctx.steps_left = &steps_left;
    bool is_done = eval_in_context(&step->ctx, execution->max_bytes);
    step->ctx.steps_left = NULL;
    if (steps_left < 0)
        execution->work = execution->max_work + 1;
    else
        execution->work += (uint64_t)(work_left - steps_left / STEPS_PER_WORK);
    return is_done;
}

static bool run_kernel(Step *step)
{
    OpContext *ctx = &step->ctx;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        if (step->inputs[i].kind > DATUM_TENSOR)
            return false;
        ctx->tensors[i] = step->inputs[i].tensor;
    }
    if (!evaluate_within_limit(step))
        return false;
    for (uint32_t i = 0; i < ctx->output_count; i++)
        step->outputs[i] = datum_of(ctx->results[i]);
    return true;
}

static bool has_contrib_kernel(const Graph *graph, OpId op)
{
    const Operator *contrib = contrib_find(graph, op);
    return contrib && contrib->kernel;
}

static bool run_step(Step *step)
{
    Graph *graph = step->ctx.graph;
    OpId op = graph_op(graph, step->ctx.node);
    const Operator *standard = operator_find(graph, op);
    RegionId function = onnx_function_of(graph, op);
    if (function)
        return run_call(step, function);
    if (standard && action_of(standard))
        return action_of(standard)(step) && !step->ctx.failed;
    if ((standard && standard->kernel) || has_contrib_kernel(graph, op))
        return run_kernel(step);
    step->execution->undefined = step->ctx.node;
    return false;
}

static bool run_node(Frame *frame, NodeId node, Arena *scratch, Datum *outputs)
{
    Graph *graph = frame->graph;
    uint32_t arity = graph_arity(graph, node);
    Datum *inputs = arena_new(scratch, Datum, MAX(arity, FIXED_INPUTS));
    for (uint32_t i = 0; i < arity; i++)
        if (!borrow_value(frame, graph_operand(graph, node, i), &inputs[i]))
            return false;
    Step step = {.heap = graph->heap, inputs, outputs, frame->execution, frame, run_body};
    ctx_open(&step.ctx, graph, scratch, node);
    step.ctx.caller = frame->caller;
    bool is_done = run_step(&step);
    frame->execution->is_invalid |= step.ctx.is_impossible;
    for (uint32_t i = 0; i < step.ctx.output_count; i++)
        is_done &= outputs[i].kind != DATUM_ABSENT;
    for (uint32_t i = 0; !is_done && i < step.ctx.output_count; i++)
        datum_free(graph->heap, &outputs[i]);
    return is_done;
}

bool onnx_knows_meaning(Graph *graph, OpId op)
{
    return has_contrib_kernel(graph, op) || onnx_function_of(graph, op);
}

bool onnx_execute(Graph *graph, NodeId node, Execution *execution)
{
    Frame frame = {graph, .execution = execution};
    Arena scratch = {.heap = graph->heap};
    for (uint32_t i = 0; i < execution->read_count; i++)
        if (execution->reads[i])
            set_value(&frame, execution->reads[i], datum_copy(graph->heap, &execution->inputs[i]));
    bool is_done = run_node(&frame, node, &scratch, execution->outputs);
    arena_free(&scratch);
    free_frame(&frame);
    return is_done;
}
