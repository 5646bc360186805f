/* If, Loop, Scan and SequenceMap. */
#include "dialects/onnx/execute/internal.h"

/* A nested graph that runs round after round. Until the end, an output of the node that collects one item from each
 * round is a sequence. */
typedef struct Body {
    RegionId region;
    uint32_t input_count, output_count;
    Datum *inputs, *outputs;
} Body;

/* False unless the node has that graph, with so many inputs and outputs. */
static bool open_body(Step *step, Body *body, const char *name, uint32_t input_count, uint32_t output_count)
{
    OpContext *ctx = &step->ctx;
    Val given = ctx_attr(ctx, name);
    if (given.kind != VAL_REGION)
        return false;
    const Region *region = graph_region(ctx->graph, given.id);
    *body = (Body){given.id, input_count, output_count, arena_new(ctx->scratch, Datum, input_count),
                   arena_new(ctx->scratch, Datum, output_count)};
    return region->inputs.count == input_count && graph_arity(ctx->graph, region->result) == output_count;
}

/* Whether an input is one number that is the same in every run. */
static bool is_fixed(const Step *step, uint32_t input)
{
    Graph *graph = step->ctx.graph;
    NodeId value = graph_uncaptured(graph, graph_operand(graph, step->ctx.node, input));
    const Type *type = graph_type(graph, value);
    return graph_constant(graph, value) ||
           (type_count(type) == 1 && type->contents && dim_is_number(type->contents[0]));
}

/* Notes that other inputs might enter a nested graph, whether or not these do. */
static void may_enter(Step *step, const char *name)
{
    Val given = ctx_attr(&step->ctx, name);
    if (given.kind == VAL_REGION)
        coverage_add(step->heap, step->execution->coverage, (Branch){given.id, .has_run = false});
}

static void close_body(const Step *step, Body *body)
{
    for (uint32_t i = 0; i < body->input_count; i++)
        datum_free(step->heap, &body->inputs[i]);
    for (uint32_t i = 0; i < body->output_count; i++)
        datum_free(step->heap, &body->outputs[i]);
}

static bool run_round(const Step *step, Body *body)
{
    return step->run_body(step, body->region, body->inputs, body->outputs);
}

static void copy_all(const Step *step, Datum *to, const Datum *from, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        datum_put(step->heap, &to[i], datum_copy(step->heap, &from[i]));
}

/* Adds an item to each output of the node from `first` on. `results` has one for each output. */
static bool collect(Step *step, const Datum *results, uint32_t first)
{
    for (uint32_t i = first; i < step->ctx.output_count; i++) {
        if (!results[i].tensor)
            return false;
        vec_push(step->heap, &step->outputs[i].items, tensor_retain(results[i].tensor));
    }
    return true;
}

/* Without a round there is no telling the shape, on which runtimes then differ. */
static bool stack(Step *step, uint32_t output, int64_t axis)
{
    Tensor *stacked = axis_join(step, &step->outputs[output], axis, true);
    datum_put(step->heap, &step->outputs[output], datum_of(stacked));
    return stacked != NULL;
}

bool execute_if(Step *step)
{
    static const char *const BRANCHES[] = {"else_branch", "then_branch"};
    int64_t holds;
    Body body;
    if (!only_element(&step->inputs[0], &holds) || step->inputs[0].tensor->dtype != DTYPE_BOOL)
        return false;
    if (!is_fixed(step, 0))
        may_enter(step, BRANCHES[holds == 0]);
    return open_body(step, &body, BRANCHES[holds != 0], 0, step->ctx.output_count) &&
           step->run_body(step, body.region, body.inputs, step->outputs);
}

/* Loop */

/* The counter and the condition are scalars, unless the body declares them as vectors of one element. */
static void set_scalar(const Step *step, Body *body, uint32_t input, DType dtype, int64_t number)
{
    Graph *graph = step->ctx.graph;
    const Type *declared = graph_extra(graph, graph_region(graph, body->region)->inputs.items[input])->declared;
    Tensor *scalar = new_scalar(step->heap, dtype, type_rank(declared) == 1, number);
    datum_put(step->heap, &body->inputs[input], datum_of(scalar));
}

static bool run_loop(Step *step, Body *body, uint32_t carried)
{
    const Datum *count = &step->inputs[0], *condition = &step->inputs[1];
    int64_t limit = INT64_MAX, proceeds = 1;
    if ((count->kind && !only_element(count, &limit)) || (condition->kind && !only_element(condition, &proceeds)))
        return false;
    bool never_starts = (limit <= 0 && is_fixed(step, 0)) || (!proceeds && is_fixed(step, 1));
    if (!never_starts)
        may_enter(step, "body");
    copy_all(step, step->outputs, step->inputs + 2, carried);
    int64_t round = 0;
    for (; proceeds && round < limit; round++) {
        set_scalar(step, body, 0, DTYPE_I64, round);
        set_scalar(step, body, 1, DTYPE_BOOL, true);
        copy_all(step, body->inputs + 2, step->outputs, carried);
        if (!run_round(step, body) || !only_element(&body->outputs[0], &proceeds) ||
            !collect(step, body->outputs + 1, carried))
            return false;
        copy_all(step, step->outputs, body->outputs + 1, carried);
    }
    /* Runtimes differ on whether the body can end a Loop that has a count and no condition. */
    if (count->kind && !condition->kind && round < limit)
        return false;
    for (uint32_t i = carried; i < step->ctx.output_count; i++)
        if (!stack(step, i, 0))
            return false;
    return true;
}

bool execute_loop(Step *step)
{
    uint32_t carried = MAX(step->ctx.input_count, 2) - 2, outputs = step->ctx.output_count;
    Body body;
    if (carried > outputs || !open_body(step, &body, "body", carried + 2, outputs + 1))
        return false;
    bool is_done = run_loop(step, &body, carried);
    close_body(step, &body);
    return is_done;
}

/* Scan */

/* An item of a list of integers that is all 0 by default. */
static int64_t setting_of(Step *step, const char *name, uint32_t index)
{
    Val list = ctx_attr(&step->ctx, name);
    if (list.kind == VAL_NONE ||
        !ctx_require(&step->ctx, list.kind == VAL_LIST && index < list.count && list.items[index].kind == VAL_INT))
        return 0;
    return list.items[index].integer;
}

/* -1 unless all the scanned inputs have one length. */
static int64_t scan_length(Step *step, uint32_t carried)
{
    int64_t rounds = -1;
    for (uint32_t i = carried; i < step->ctx.input_count; i++) {
        if (!step->inputs[i].tensor)
            return -1;
        int64_t length = axis_length(step->inputs[i].tensor, setting_of(step, "scan_input_axes", i - carried));
        if (i > carried && length != rounds)
            return -1;
        rounds = length;
    }
    return rounds;
}

static bool feed_scan(Step *step, Body *body, uint32_t carried, int64_t round, int64_t rounds)
{
    copy_all(step, body->inputs, step->outputs, carried);
    for (uint32_t i = carried; i < body->input_count; i++) {
        int64_t index = round, axis = setting_of(step, "scan_input_axes", i - carried);
        if (setting_of(step, "scan_input_directions", i - carried))
            index = rounds - 1 - round;
        Tensor *piece = axis_pick(step->heap, step->inputs[i].tensor, axis, index);
        if (!piece)
            return false;
        datum_put(step->heap, &body->inputs[i], datum_of(piece));
    }
    return true;
}

static void reverse(Datum *sequence)
{
    Tensor **items = sequence->items.items;
    for (size_t i = 0, count = sequence->items.count; i < count / 2; i++) {
        Tensor *front = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = front;
    }
}

static bool run_scan(Step *step, Body *body, uint32_t carried)
{
    int64_t rounds = scan_length(step, carried);
    copy_all(step, step->outputs, step->inputs, carried);
    for (int64_t round = 0; round < rounds; round++) {
        if (!feed_scan(step, body, carried, round, rounds) || !run_round(step, body) ||
            !collect(step, body->outputs, carried))
            return false;
        copy_all(step, step->outputs, body->outputs, carried);
    }
    for (uint32_t i = carried; i < step->ctx.output_count; i++) {
        if (setting_of(step, "scan_output_directions", i - carried))
            reverse(&step->outputs[i]);
        if (!stack(step, i, setting_of(step, "scan_output_axes", i - carried)))
            return false;
    }
    return rounds > 0;
}

/* Before opset 9 it had a batch axis and lengths, which this does not compute. */
bool execute_scan(Step *step)
{
    OpContext *ctx = &step->ctx;
    int64_t scanned = ctx_int(ctx, "num_scan_inputs", 0);
    Body body;
    if (ctx->version < 9 || scanned < 1 || scanned > ctx->input_count ||
        ctx->input_count - scanned > ctx->output_count ||
        !open_body(step, &body, "body", ctx->input_count, ctx->output_count))
        return false;
    bool is_done = run_scan(step, &body, ctx->input_count - (uint32_t)scanned);
    close_body(step, &body);
    return is_done;
}

/* SequenceMap */

static bool run_map(Step *step, Body *body)
{
    size_t rounds = step->inputs[0].items.count;
    for (uint32_t i = 0; i < body->input_count; i++)
        if (!step->inputs[i].tensor &&
            (step->inputs[i].kind != DATUM_SEQUENCE || step->inputs[i].items.count != rounds))
            return false;
    Graph *graph = step->ctx.graph;
    NodeId sequence = graph_uncaptured(graph, graph_operand(graph, step->ctx.node, 0));
    if (!str_is(graph_op_of(graph, graph_producer(graph, sequence))->name, "SequenceEmpty"))
        may_enter(step, "body");
    for (uint32_t i = 0; i < body->output_count; i++)
        step->outputs[i].kind = DATUM_SEQUENCE;
    for (size_t round = 0; round < rounds; round++) {
        for (uint32_t i = 0; i < body->input_count; i++)
            datum_put(step->heap, &body->inputs[i], datum_of(tensor_retain(datum_item(&step->inputs[i], round))));
        if (!run_round(step, body) || !collect(step, body->outputs, 0))
            return false;
    }
    return true;
}

bool execute_sequence_map(Step *step)
{
    Body body;
    if (step->inputs[0].kind != DATUM_SEQUENCE ||
        !open_body(step, &body, "body", step->ctx.input_count, step->ctx.output_count))
        return false;
    bool is_done = run_map(step, &body);
    close_body(step, &body);
    return is_done;
}
