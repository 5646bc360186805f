/* Nodes that run a body: If, Loop, Scan, SequenceMap, and calls of local functions. */
#include "base/hash.h"
#include "dialects/onnx/infer/internal.h"

enum { MAX_ROUNDS = 8 };

/* A node with one of its bodies. */
typedef struct Control {
    Inference *inference;
    OpContext ctx; /* for the attributes */
    RegionId body;
    uint32_t input_count, output_count; /* of the body */
    const Type **inputs;
    bool learnt;
} Control;

static const Type *operand_type(Control *control, uint32_t index)
{
    return infer_value_type(control->inference, graph_operand(control->ctx.graph, control->ctx.node, index));
}

static const Type *forget(Control *control, const Type *type, Forget what)
{
    return type_forget(control->ctx.scratch, control->ctx.dims, type, what);
}

static void open_body(Control *control, RegionId id)
{
    const Region *body = graph_region(control->ctx.graph, id);
    control->body = id;
    control->input_count = (uint32_t)body->inputs.count;
    control->output_count = graph_arity(control->ctx.graph, body->result);
    control->inputs = arena_new(control->ctx.scratch, const Type *, control->input_count);
}

static bool open_named_body(Control *control, const char *name)
{
    const Attr *attr = graph_attr(control->ctx.graph, control->ctx.node, name);
    if (!attr || attr->value.kind != VAL_REGION)
        return false;
    open_body(control, attr->value.id);
    return true;
}

/* A draft may share its body with a node that has other operands, so it must leave the body's types alone. */
static bool owns_body(const Control *control)
{
    const OpContext *ctx = &control->ctx;
    return !control->inference->trial_depth && graph_has(ctx->graph, ctx->node, NODE_ATTACHED) &&
           graph_region(ctx->graph, control->body)->owner == ctx->node;
}

/* The types of the body's outputs, given `inputs`. */
static const Type **run_body(Control *control)
{
    Inference *inference = control->inference;
    const Region *body = graph_region(inference->graph, control->body);
    if (!owns_body(control))
        return infer_trial(inference, control->body, control->inputs);
    for (uint32_t i = 0; i < control->input_count; i++)
        control->learnt |= declared_learn(inference, body->inputs.items[i], control->inputs[i]);
    if (inference->declarations || control->learnt)
        infer_region(inference, control->body);
    const Type **outputs = arena_new(&inference->scratch, const Type *, control->output_count);
    for (uint32_t i = 0; i < control->output_count; i++)
        outputs[i] = infer_value_type(inference, graph_operand(inference->graph, body->result, i));
    return outputs;
}

Dim infer_only_element(const Type *type)
{
    return type_count(type) == 1 && type->contents ? type->contents[0] : DIM_UNKNOWN;
}

static void infer_if(Control *control, const Type **types)
{
    const Type **branches[2];
    for (int i = 0; i < 2; i++) {
        if (!open_named_body(control, i ? "then_branch" : "else_branch") ||
            control->output_count != control->ctx.output_count)
            return;
        branches[i] = run_body(control);
    }
    Dim taken = infer_only_element(operand_type(control, 0));
    for (uint32_t i = 0; i < control->output_count; i++) {
        if (dim_is_number(taken))
            types[i] = branches[taken != 0][i];
        else
            types[i] = type_join(control->ctx.scratch, branches[0][i], branches[1][i]);
    }
}

/* Whether the body's inputs could learn anything: its operands have changed since it was last tried. */
static bool worth_trying(Control *control)
{
    const OpContext *ctx = &control->ctx;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        NodeId operand = graph_operand(ctx->graph, ctx->node, i);
        const Type *type = graph_type(ctx->graph, operand);
        hash = hash_mix(hash_mix(hash, operand), (uint64_t)type_rank(type) << 8 | type_dtype(type));
        for (int32_t j = 0; j < type_rank(type); j++)
            hash = hash_mix(hash, (uint64_t)type->dims[j]);
    }
    uint32_t *last = intmap_at(ctx->graph->heap, &control->inference->loop_operands, control->body);
    bool changed = *last != (uint32_t)(hash | 1);
    *last = (uint32_t)(hash | 1);
    return changed || control->inference->declarations;
}

/* Weakens the `count` inputs from `first` on, which the body's first outputs feed, until they hold in every round. */
static void settle(Control *control, uint32_t first, uint32_t count)
{
    const Type **carried = control->inputs + first;
    bool stable = false, tries = !owns_body(control) || worth_trying(control);
    for (int round = 0; tries && !stable && round < MAX_ROUNDS; round++) {
        const Type **outputs = infer_trial(control->inference, control->body, control->inputs);
        stable = true;
        for (uint32_t i = 0; i < count; i++) {
            const Type *joined = type_join(control->ctx.scratch, carried[i], outputs[i]);
            stable &= type_equal(joined, carried[i]);
            carried[i] = joined;
        }
    }
    for (uint32_t i = 0; i < count && !stable; i++)
        carried[i] = type_dtype(carried[i]) ? forget(control, carried[i], FORGET_SHAPE) : NULL;
}

/* With one more axis, or one less for a negative `change`. */
static const Type *change_rank(Control *control, const Type *type, int change, Dim axis, Dim *size)
{
    assert(change == 1 || change == -1);
    int32_t rank = type_rank(type), larger = rank + (change > 0);
    if (rank == RANK_UNKNOWN || axis < -larger || axis >= larger)
        return forget(control, type, FORGET_SHAPE);
    int32_t place = (int32_t)wrap_index(axis, larger);
    Dim *dims = arena_new(control->ctx.scratch, Dim, (size_t)larger);
    for (int32_t i = 0; i < rank + change; i++) {
        if (i < place)
            dims[i] = type->dims[i];
        else if (change > 0 && i == place)
            dims[i] = *size;
        else
            dims[i] = type->dims[i - change];
    }
    if (change < 0 && *size == DIM_UNKNOWN)
        *size = type->dims[place];
    return type_tensor(control->ctx.scratch, type->dtype, rank + change, dims);
}

/* The outputs of all rounds, stacked. A symbol of the body differs from round to round, and where there is no round,
 * runtimes make every symbolic size 0. */
static const Type *stack(Control *control, const Type *each, Dim axis, Dim rounds)
{
    bool runs = rounds != DIM_UNKNOWN && dim_at_most(control->ctx.dims, 1, rounds);
    return change_rank(control, forget(control, each, runs ? FORGET_ANONYMOUS : FORGET_SYMBOLS), 1, axis, &rounds);
}

/* The counter and the condition are scalars, unless the body declares them as vectors of one element. */
static Type *loop_scalar(Control *control, uint32_t input, DType dtype)
{
    Graph *graph = control->ctx.graph;
    const Type *declared = graph_extra(graph, graph_region(graph, control->body)->inputs.items[input])->declared;
    return type_tensor(control->ctx.scratch, dtype, type_rank(declared) == 1, &(Dim){1});
}

static bool infer_loop(Control *control, const Type **types)
{
    OpContext *ctx = &control->ctx;
    uint32_t carried = MAX(ctx->input_count, 2) - 2;
    if (control->input_count != carried + 2 || control->output_count != ctx->output_count + 1 ||
        ctx->output_count < carried)
        return false;
    Dim proceeds = 1;
    if (graph_operand(ctx->graph, ctx->node, 1))
        proceeds = infer_only_element(operand_type(control, 1));
    Type *condition = loop_scalar(control, 1, DTYPE_BOOL);
    condition->contents = &proceeds;
    control->inputs[0] = loop_scalar(control, 0, DTYPE_I64);
    control->inputs[1] = condition;
    for (uint32_t i = 2; i < control->input_count; i++)
        control->inputs[i] = operand_type(control, i);
    settle(control, 1, carried + 1);
    const Type **outputs = run_body(control);
    bool counted = proceeds == 1 && infer_only_element(outputs[0]) == 1;
    Dim rounds = DIM_UNKNOWN;
    if (counted)
        rounds = dim_max(ctx->dims, infer_only_element(operand_type(control, 0)), 0);
    for (uint32_t i = 0; i < carried; i++)
        types[i] = type_join(ctx->scratch, operand_type(control, i + 2), outputs[i + 1]);
    for (uint32_t i = carried; i < ctx->output_count; i++)
        types[i] = stack(control, outputs[i + 1], 0, rounds);
    return true;
}

static Dim scan_axis(const OpContext *ctx, Ints axes, uint32_t index)
{
    if (ctx->failed)
        return DIM_UNKNOWN;
    return index < (uint32_t)axes.count ? axes.items[index] : 0;
}

static bool infer_scan(Control *control, const Type **types)
{
    OpContext *ctx = &control->ctx;
    int64_t scanned = ctx_int(ctx, "num_scan_inputs", 0);
    if (ctx->version < 9 || control->input_count != ctx->input_count || control->output_count != ctx->output_count ||
        scanned < 1 || scanned > ctx->input_count || ctx->input_count - scanned > ctx->output_count)
        return false;
    uint32_t carried = ctx->input_count - (uint32_t)scanned;
    Ints input_axes = ctx_attr_ints(ctx, "scan_input_axes"), output_axes = ctx_attr_ints(ctx, "scan_output_axes");
    Dim rounds = DIM_UNKNOWN;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        const Type *type = operand_type(control, i);
        if (i >= carried)
            type = change_rank(control, type, -1, scan_axis(ctx, input_axes, i - carried), &rounds);
        control->inputs[i] = type;
    }
    settle(control, 0, carried);
    const Type **outputs = run_body(control);
    for (uint32_t i = 0; i < carried; i++)
        types[i] = type_join(ctx->scratch, operand_type(control, i), outputs[i]);
    for (uint32_t i = carried; i < ctx->output_count; i++)
        types[i] = stack(control, outputs[i], scan_axis(ctx, output_axes, i - carried), rounds);
    return true;
}

static bool infer_sequence_map(Control *control, const Type **types)
{
    OpContext *ctx = &control->ctx;
    if (control->input_count != ctx->input_count || control->output_count != ctx->output_count)
        return false;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        const Type *type = operand_type(control, i);
        control->inputs[i] = type && type->kind == TYPE_SEQUENCE ? type->element : type;
    }
    const Type **outputs = run_body(control);
    for (uint32_t i = 0; i < ctx->output_count; i++) {
        Type sequence = {TYPE_SEQUENCE, .rank = RANK_UNKNOWN, .element = forget(control, outputs[i], FORGET_ANONYMOUS)};
        types[i] = arena_copy(ctx->scratch, &sequence, 1, sizeof sequence);
    }
    return true;
}

static bool infer_unknown_body(Graph *graph, RegionId body, void *control)
{
    (void)graph;
    open_body(control, body);
    if (owns_body(control))
        run_body(control);
    return true;
}

/* False if the node does not fit its operator. */
static bool infer_flow(Control *control, Flow flow, const Type **types)
{
    if (flow == FLOW_IF) {
        infer_if(control, types);
        return true;
    }
    if (flow == FLOW_NONE || !open_named_body(control, "body"))
        return false;
    if (flow == FLOW_LOOP)
        return infer_loop(control, types);
    if (flow == FLOW_SCAN)
        return infer_scan(control, types);
    return infer_sequence_map(control, types);
}

bool infer_control(Inference *inference, const Operator *standard, NodeId node, const Type **types)
{
    Control control = {.inference = inference};
    ctx_open(&control.ctx, inference->graph, &inference->scratch, node);
    control.ctx.caller = inference->caller;
    if (!standard || standard->rule || !infer_flow(&control, (Flow)standard->variant, types))
        graph_each_nested(inference->graph, node, infer_unknown_body, &control);
    return control.learnt;
}

bool infer_is_calling(const Inference *inference, const Region *function)
{
    for (const Caller *caller = inference->caller; caller; caller = caller->outer)
        if (caller->function == function)
            return true;
    return false;
}

void infer_function_call(Inference *inference, RegionId function, NodeId node, const Type **types)
{
    Control control = {.inference = inference};
    Caller caller = {node, graph_region(inference->graph, function), inference->caller};
    if (infer_is_calling(inference, caller.function))
        return;
    ctx_open(&control.ctx, inference->graph, &inference->scratch, node);
    open_body(&control, function);
    for (uint32_t i = 0; i < control.input_count; i++)
        control.inputs[i] = operand_type(&control, i);
    inference->caller = &caller;
    const Type **outputs = infer_trial(inference, function, control.inputs);
    inference->caller = caller.outer;
    for (uint32_t i = 0; i < MIN(control.output_count, control.ctx.output_count); i++)
        types[i] = outputs[i];
}
