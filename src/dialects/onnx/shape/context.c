#include "dialects/onnx/shape/context.h"

enum { MAX_INTS = 1 << 20 };

static const Type omitted = {.rank = RANK_UNKNOWN}, unknown = {.rank = RANK_UNKNOWN};

void ctx_open(OpContext *ctx, Graph *graph, Arena *scratch, NodeId node)
{
    *ctx = (OpContext){graph,
                       graph->dims,
                       scratch,
                       node,
                       .version = graph_version(graph),
                       .input_count = graph_arity(graph, node),
                       .output_count = graph_output_count(graph, node)};
    size_t inputs = MAX(ctx->input_count, FIXED_INPUTS), outputs = MAX(ctx->output_count, FIXED_OUTPUTS);
    ctx->in = arena_new(scratch, const Type *, inputs);
    ctx->tensors = arena_new(scratch, Tensor *, inputs);
    ctx->out = arena_new(scratch, Type, outputs);
    for (size_t i = 0; i < inputs; i++)
        ctx->in[i] = &omitted;
    for (size_t i = 0; i < outputs; i++)
        ctx->out[i].rank = RANK_UNKNOWN;
}

void ctx_set_input(OpContext *ctx, uint32_t index, const Type *type, Tensor *tensor)
{
    assert(index < MAX(ctx->input_count, FIXED_INPUTS));
    if (type && type->rank > MAX_RANK)
        type = type_tensor(ctx->scratch, type_dtype(type), RANK_UNKNOWN, NULL);
    ctx->in[index] = type ? type : &unknown;
    ctx->tensors[index] = tensor;
}

bool ctx_has(const OpContext *ctx, uint32_t input)
{
    assert(input < MAX(ctx->input_count, FIXED_INPUTS));
    return ctx->in[input] != &omitted;
}

static Val argument_for(const Graph *graph, const Caller *caller, Str parameter)
{
    for (uint32_t i = 0; i < caller->function->parameter_count; i++) {
        const Attr *declared = &caller->function->parameters[i];
        if (str_is(parameter, declared->name)) {
            const Attr *given = graph_attr(graph, caller->node, declared->name);
            return (given ? given : declared)->value;
        }
    }
    return UNKNOWN;
}

Val ctx_attr(OpContext *ctx, const char *name)
{
    if (!graph_has(ctx->graph, ctx->node, NODE_ATTRS))
        return NONE;
    const Attr *attr = graph_attr(ctx->graph, ctx->node, name);
    if (!attr)
        return NONE;
    Val value = attr->value;
    for (const Caller *caller = ctx->caller; caller && value.kind == VAL_PARAMETER; caller = caller->outer) {
        value = argument_for(ctx->graph, caller, val_text(value));
        if (value.kind == VAL_NONE && caller != ctx->caller) /* an inner function's default might apply */
            value = UNKNOWN;
    }
    if (value.kind != VAL_PARAMETER && value.kind != VAL_OPAQUE && value.kind != VAL_UNKNOWN)
        return value;
    ctx->failed = ctx->has_unknown_attrs = true;
    return NONE;
}

static bool is_integer(Val value)
{
    return value.kind == VAL_INT || value.kind == VAL_BOOL || value.kind == VAL_DTYPE;
}

int64_t ctx_int(OpContext *ctx, const char *name, int64_t otherwise)
{
    Val value = ctx_attr(ctx, name);
    if (is_integer(value))
        return value.integer;
    ctx_require(ctx, value.kind == VAL_NONE);
    return otherwise;
}

bool ctx_flag(OpContext *ctx, const char *name, bool otherwise)
{
    int64_t number = ctx_int(ctx, name, otherwise);
    ctx_require(ctx, number == 0 || number == 1);
    return number;
}

double ctx_real(OpContext *ctx, const char *name, double otherwise)
{
    Val value = ctx_attr(ctx, name);
    if (val_is_number(value))
        return (float)val_real(value);
    ctx_require(ctx, value.kind == VAL_NONE);
    return otherwise;
}

Str ctx_text(OpContext *ctx, const char *name, const char *otherwise)
{
    Val value = ctx_attr(ctx, name);
    if (value.kind == VAL_STRING)
        return val_text(value);
    ctx_require(ctx, value.kind == VAL_NONE);
    return str_of(otherwise);
}

DType ctx_dtype(OpContext *ctx, const char *name, DType otherwise)
{
    int64_t number = ctx_int(ctx, name, 0);
    if (number == 0)
        return otherwise;
    if (number < 0 || number >= DTYPE_COUNT)
        return DTYPE_UNKNOWN;
    return (DType)number;
}

int ctx_choice(OpContext *ctx, const char *name, const char *const *choices)
{
    Str text = ctx_text(ctx, name, choices[0]);
    for (int i = 0; choices[i]; i++)
        if (str_is(text, choices[i]))
            return i;
    ctx->failed = true;
    return 0;
}

Ints ints_of(Arena *arena, const Tensor *tensor, int32_t count)
{
    bool readable = tensor && dtype_is_exact(tensor->dtype);
    Dim *items = arena_new(arena, Dim, (size_t)count);
    for (int32_t i = 0; i < count; i++) {
        items[i] = readable ? dim_of(tensor_int(tensor, (size_t)i)) : DIM_UNKNOWN;
        if (readable && tensor->dtype == DTYPE_U64 && items[i] < 0)
            items[i] = DIM_UNKNOWN;
    }
    return (Ints){count, true, items};
}

Ints ctx_input_ints(OpContext *ctx, uint32_t input)
{
    if (!ctx_has(ctx, input))
        return (Ints){0};
    const Type *type = ctx->in[input];
    const Tensor *tensor = ctx->tensors[input];
    int64_t count = type_count(type);
    if (count < 0 || count > (tensor ? MAX_INTS : MAX_CONTENTS))
        return (Ints){-1, true, NULL};
    if (!tensor && type->contents)
        return (Ints){(int32_t)count, true, type->contents};
    return ints_of(ctx->scratch, tensor, (int32_t)count);
}

Ints ctx_attr_ints(OpContext *ctx, const char *name)
{
    Val list = ctx_attr(ctx, name);
    if (list.kind == VAL_NONE || !ctx_require(ctx, list.kind == VAL_LIST && list.count <= MAX_INTS))
        return (Ints){0};
    Dim *items = arena_new(ctx->scratch, Dim, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        if (ctx_require(ctx, is_integer(list.items[i]) && dim_is_number(list.items[i].integer)))
            items[i] = list.items[i].integer;
    return (Ints){(int32_t)list.count, true, items};
}

Ints ctx_ints(OpContext *ctx, const char *name, uint32_t input)
{
    if (ctx_has(ctx, input))
        return ctx_input_ints(ctx, input);
    return ctx_attr_ints(ctx, name);
}

Dim ctx_scalar(OpContext *ctx, uint32_t input, Dim otherwise)
{
    Ints ints = ctx_input_ints(ctx, input);
    if (ints.given && ints.count != 1)
        return DIM_UNKNOWN;
    return ints_item(ints, 0, otherwise);
}

Dim ints_item(Ints ints, int32_t index, Dim otherwise)
{
    if (!ints.given)
        return otherwise;
    if (ints.count < 0)
        return DIM_UNKNOWN;
    assert(index >= 0 && index < ints.count);
    return ints.items[index];
}

bool ints_are_numbers(Ints ints)
{
    for (int32_t i = 0; i < ints.count; i++)
        if (!dim_is_number(ints.items[i]))
            return false;
    return ints.count >= 0;
}

int32_t ctx_axis(OpContext *ctx, int64_t axis, int32_t rank)
{
    ctx_require(ctx, rank > 0 && dim_is_number(axis));
    if (!ctx_need(ctx, axis >= -rank && axis < rank))
        return 0;
    return (int32_t)wrap_index(axis, rank);
}

uint32_t ctx_axes(OpContext *ctx, Ints axes, int32_t rank)
{
    uint32_t mask = 0;
    ctx_require(ctx, axes.count >= 0 && rank <= MAX_RANK);
    for (int32_t i = 0; i < axes.count && !ctx->failed; i++) {
        uint32_t bit = 1U << ctx_axis(ctx, axes.items[i], rank);
        ctx_require(ctx, !(mask & bit));
        mask |= bit;
    }
    return mask;
}

uint32_t ctx_distinct_axes(OpContext *ctx, Ints axes, int32_t rank)
{
    for (int32_t i = 0; i < MIN(axes.count, MAX_RANK); i++)
        for (int32_t j = 0; j < i; j++)
            ctx_need(ctx, wrap_index(axes.items[i], rank) != wrap_index(axes.items[j], rank));
    return ctx_axes(ctx, axes, rank);
}

Dim *ctx_shape(OpContext *ctx, uint32_t output, int32_t rank, const Dim *dims)
{
    /* The spare dimension lets a rule write to the axis that a failed `ctx_axis` gave. */
    Dim *copy = arena_new(ctx->scratch, Dim, (size_t)MAX(rank, 1));
    for (int32_t i = 0; i < rank; i++)
        copy[i] = dims ? dims[i] : DIM_UNKNOWN;
    ctx_require(ctx, rank <= MAX_RANK);
    assert(output < MAX(ctx->output_count, FIXED_OUTPUTS));
    ctx->out[output].rank = rank;
    ctx->out[output].dims = copy;
    return copy;
}

Dim *ctx_shape_like(OpContext *ctx, uint32_t output, const Type *type)
{
    return ctx_shape(ctx, output, type_rank(type), type->dims);
}

Dim ctx_dim(const OpContext *ctx, uint32_t input, int32_t axis)
{
    int32_t rank = type_rank(ctx->in[input]);
    if (axis < -rank || axis >= rank)
        return DIM_UNKNOWN;
    return ctx->in[input]->dims[wrap_index(axis, rank)];
}

bool ctx_require_rank(OpContext *ctx, uint32_t input, int32_t rank)
{
    return ctx_need(ctx, ctx->in[input]->rank == RANK_UNKNOWN || ctx->in[input]->rank == rank);
}

Dim ctx_unify(OpContext *ctx, Dim a, Dim b)
{
    if (a == b)
        return a;
    ctx_need(ctx, !dim_is_number(a) || !dim_is_number(b));
    return dim_cost(ctx->dims, b) < dim_cost(ctx->dims, a) ? b : a;
}

Dim ctx_enforce(OpContext *ctx, Dim a, Dim b)
{
    if (a != b)
        ctx->enforced = arena_copy(ctx->scratch, &(Equality){a, b, ctx->enforced}, 1, sizeof(Equality));
    return ctx_unify(ctx, a, b);
}

Dim ctx_product(OpContext *ctx, const Dim *dims, int32_t count)
{
    Dim product = 1;
    for (int32_t i = 0; i < count; i++) {
        if (dims[i] == 0)
            return 0; /* even beside an unknown size */
        product = dim_mul(ctx->dims, product, dims[i]);
    }
    return product;
}

void ctx_broadcast(OpContext *ctx, Dim *into, int32_t rank, const Dim *dims, int32_t count)
{
    assert(count <= rank);
    into += rank - count;
    for (int32_t i = 0; i < count; i++) {
        Dim a = into[i], b = dims[i];
        if (a == b || b == 1)
            continue;
        ctx_need(ctx, !dim_is_number(b) || (b >= 0 && (a == 1 || !dim_is_number(a))));
        into[i] = dim_broadcast(ctx->dims, a, b);
    }
}
