#include "onnx/shape/call.h"

enum { MOST_INTS = 1 << 20 };

static const Type omitted = {.rank = RANK_UNKNOWN}, unknown = {.rank = RANK_UNKNOWN};

void call_open(Call *call, Graph *graph, Arena *scratch, NodeId node)
{
    *call = (Call){graph,
                   graph->dims,
                   scratch,
                   node,
                   .version = graph_domain_version(graph, (Str){0}),
                   .input_count = graph_arity(graph, node),
                   .output_count = graph_output_count(graph, node)};
    size_t inputs = MAX(call->input_count, FIXED_INPUTS), outputs = MAX(call->output_count, FIXED_OUTPUTS);
    call->in = arena_new(scratch, const Type *, inputs);
    call->tensors = arena_new(scratch, Tensor *, inputs);
    call->out = arena_new(scratch, Type, outputs);
    for (size_t i = 0; i < inputs; i++)
        call->in[i] = &omitted;
    for (size_t i = 0; i < outputs; i++)
        call->out[i].rank = RANK_UNKNOWN;
}

void call_set_input(Call *call, uint32_t index, const Type *type, Tensor *tensor)
{
    if (type && type->rank > MOST_RANK)
        type = type_tensor(call->scratch, type_dtype(type), RANK_UNKNOWN, NULL);
    call->in[index] = type ? type : &unknown;
    call->tensors[index] = tensor;
}

bool call_has(const Call *call, uint32_t input)
{
    return call->in[input] != &omitted;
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

Val call_attr(Call *call, const char *name)
{
    const Attr *attr =
        graph_has(call->graph, call->node, NODE_ATTRS) ? graph_attr(call->graph, call->node, name) : NULL;
    Val value = attr ? attr->value : NONE;
    for (const Caller *caller = call->caller; caller && value.kind == VAL_PARAMETER; caller = caller->outer) {
        value = argument_for(call->graph, caller, val_text(value));
        if (value.kind == VAL_NONE && caller != call->caller) /* an inner function's default might apply */
            value = UNKNOWN;
    }
    if (value.kind != VAL_PARAMETER && value.kind != VAL_OPAQUE && value.kind != VAL_UNKNOWN)
        return value;
    call->failed = call->has_unknown_attrs = true;
    return NONE;
}

static bool is_integer(Val value)
{
    return value.kind == VAL_INT || value.kind == VAL_BOOL || value.kind == VAL_DTYPE;
}

int64_t call_int(Call *call, const char *name, int64_t otherwise)
{
    Val value = call_attr(call, name);
    call_require(call, value.kind == VAL_NONE || is_integer(value));
    return is_integer(value) ? value.integer : otherwise;
}

double call_real(Call *call, const char *name, double otherwise)
{
    Val value = call_attr(call, name);
    call_require(call, value.kind == VAL_NONE || val_is_number(value));
    return val_is_number(value) ? (float)val_real(value) : otherwise;
}

Str call_text(Call *call, const char *name, const char *otherwise)
{
    Val value = call_attr(call, name);
    call_require(call, value.kind == VAL_NONE || value.kind == VAL_STRING);
    return value.kind == VAL_STRING ? val_text(value) : str_of(otherwise);
}

DType call_dtype(Call *call, const char *name, DType otherwise)
{
    int64_t number = call_int(call, name, 0);
    return number == 0 ? otherwise : number > 0 && number < DTYPE_COUNT ? (DType)number : DTYPE_UNKNOWN;
}

int call_choice(Call *call, const char *name, const char *const *choices)
{
    Str text = call_text(call, name, choices[0]);
    for (int i = 0; choices[i]; i++)
        if (str_is(text, choices[i]))
            return i;
    call->failed = true;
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

Ints call_input_ints(Call *call, uint32_t input)
{
    if (!call_has(call, input))
        return (Ints){0};
    const Type *type = call->in[input];
    const Tensor *tensor = call->tensors[input];
    int64_t count = type_count(type);
    if (count < 0 || count > (tensor ? MOST_INTS : MOST_CONTENTS))
        return (Ints){-1, true, NULL};
    if (!tensor && type->contents)
        return (Ints){(int32_t)count, true, type->contents};
    return ints_of(call->scratch, tensor, (int32_t)count);
}

Ints call_attr_ints(Call *call, const char *name)
{
    Val list = call_attr(call, name);
    if (list.kind == VAL_NONE || !call_require(call, list.kind == VAL_LIST && list.count <= MOST_INTS))
        return (Ints){0};
    Dim *items = arena_new(call->scratch, Dim, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        if (call_require(call, is_integer(list.items[i]) && dim_is_number(list.items[i].integer)))
            items[i] = list.items[i].integer;
    return (Ints){(int32_t)list.count, true, items};
}

Ints call_ints(Call *call, const char *name, uint32_t input)
{
    return call_has(call, input) ? call_input_ints(call, input) : call_attr_ints(call, name);
}

Dim call_scalar(Call *call, uint32_t input, Dim otherwise)
{
    Ints ints = call_input_ints(call, input);
    return !ints.given ? otherwise : ints.count == 1 ? ints.items[0] : DIM_UNKNOWN;
}

bool ints_are_numbers(Ints ints)
{
    for (int32_t i = 0; i < ints.count; i++)
        if (!dim_is_number(ints.items[i]))
            return false;
    return ints.count >= 0;
}

int32_t call_axis(Call *call, int64_t axis, int32_t rank)
{
    return call_require(call, axis >= -rank && axis < rank) ? (int32_t)(axis < 0 ? axis + rank : axis) : 0;
}

uint32_t call_axes(Call *call, Ints axes, int32_t rank)
{
    uint32_t mask = 0;
    call_require(call, axes.count >= 0 && rank <= MOST_RANK);
    for (int32_t i = 0; i < axes.count && !call->failed; i++) {
        uint32_t bit = 1U << call_axis(call, axes.items[i], rank);
        call_require(call, !(mask & bit));
        mask |= bit;
    }
    return mask;
}

Dim *call_shape(Call *call, uint32_t output, int32_t rank, const Dim *dims)
{
    /* The spare dimension lets a rule write to the axis of a call that has failed. */
    Dim *copy = arena_new(call->scratch, Dim, (size_t)MAX(rank, 1));
    for (int32_t i = 0; i < rank; i++)
        copy[i] = dims ? dims[i] : DIM_UNKNOWN;
    call_require(call, rank <= MOST_RANK);
    call->out[output].rank = rank;
    call->out[output].dims = copy;
    return copy;
}

Dim *call_shape_like(Call *call, uint32_t output, const Type *type)
{
    return call_shape(call, output, type_rank(type), type->dims);
}

Dim call_dim(const Call *call, uint32_t input, int32_t axis)
{
    int32_t rank = type_rank(call->in[input]);
    return axis >= -rank && axis < rank ? call->in[input]->dims[axis < 0 ? axis + rank : axis] : DIM_UNKNOWN;
}

bool call_require_rank(Call *call, uint32_t input, int32_t rank)
{
    return call_require(call, call->in[input]->rank == RANK_UNKNOWN || call->in[input]->rank == rank);
}

Dim call_unify(Call *call, Dim a, Dim b)
{
    if (a == b)
        return a;
    call_require(call, !dim_is_number(a) || !dim_is_number(b));
    return dim_cost(call->dims, b) < dim_cost(call->dims, a) ? b : a;
}

Dim call_product(Call *call, const Dim *dims, int32_t count)
{
    Dim product = 1;
    for (int32_t i = 0; i < count; i++)
        product = product == 0 || dims[i] == 0 ? 0 : dim_mul(call->dims, product, dims[i]);
    return product;
}

void call_broadcast(Call *call, Dim *into, int32_t rank, const Dim *dims, int32_t count)
{
    into += rank - count;
    for (int32_t i = 0; i < count; i++) {
        Dim a = into[i], b = dims[i];
        if (a == b || b == 1)
            continue;
        call_require(call, !dim_is_number(b) || (b >= 0 && (a == 1 || !dim_is_number(a))));
        into[i] = dim_broadcast(call->dims, a, b);
    }
}
