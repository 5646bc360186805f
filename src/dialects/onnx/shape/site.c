#include "dialects/onnx/shape/site.h"

enum { MAX_INTS = 1 << 20 };

static const Type omitted = {.rank = RANK_UNKNOWN}, unknown = {.rank = RANK_UNKNOWN};

void site_open(Site *site, Graph *graph, Arena *scratch, NodeId node)
{
    *site = (Site){graph,
                   graph->dims,
                   scratch,
                   node,
                   .version = graph_domain_version(graph, (Str){0}),
                   .input_count = graph_arity(graph, node),
                   .output_count = graph_output_count(graph, node)};
    size_t inputs = MAX(site->input_count, FIXED_INPUTS), outputs = MAX(site->output_count, FIXED_OUTPUTS);
    site->in = arena_new(scratch, const Type *, inputs);
    site->tensors = arena_new(scratch, Tensor *, inputs);
    site->out = arena_new(scratch, Type, outputs);
    for (size_t i = 0; i < inputs; i++)
        site->in[i] = &omitted;
    for (size_t i = 0; i < outputs; i++)
        site->out[i].rank = RANK_UNKNOWN;
}

void site_set_input(Site *site, uint32_t index, const Type *type, Tensor *tensor)
{
    if (type && type->rank > MAX_RANK)
        type = type_tensor(site->scratch, type_dtype(type), RANK_UNKNOWN, NULL);
    site->in[index] = type ? type : &unknown;
    site->tensors[index] = tensor;
}

bool site_has(const Site *site, uint32_t input)
{
    return site->in[input] != &omitted;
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

Val site_attr(Site *site, const char *name)
{
    const Attr *attr =
        graph_has(site->graph, site->node, NODE_ATTRS) ? graph_attr(site->graph, site->node, name) : NULL;
    Val value = attr ? attr->value : NONE;
    for (const Caller *caller = site->caller; caller && value.kind == VAL_PARAMETER; caller = caller->outer) {
        value = argument_for(site->graph, caller, val_text(value));
        if (value.kind == VAL_NONE && caller != site->caller) /* an inner function's default might apply */
            value = UNKNOWN;
    }
    if (value.kind != VAL_PARAMETER && value.kind != VAL_OPAQUE && value.kind != VAL_UNKNOWN)
        return value;
    site->failed = site->has_unknown_attrs = true;
    return NONE;
}

static bool is_integer(Val value)
{
    return value.kind == VAL_INT || value.kind == VAL_BOOL || value.kind == VAL_DTYPE;
}

int64_t site_int(Site *site, const char *name, int64_t otherwise)
{
    Val value = site_attr(site, name);
    site_require(site, value.kind == VAL_NONE || is_integer(value));
    return is_integer(value) ? value.integer : otherwise;
}

bool site_flag(Site *site, const char *name, bool otherwise)
{
    int64_t number = site_int(site, name, otherwise);
    site_require(site, number == 0 || number == 1);
    return number;
}

double site_real(Site *site, const char *name, double otherwise)
{
    Val value = site_attr(site, name);
    site_require(site, value.kind == VAL_NONE || val_is_number(value));
    return val_is_number(value) ? (float)val_real(value) : otherwise;
}

Str site_text(Site *site, const char *name, const char *otherwise)
{
    Val value = site_attr(site, name);
    site_require(site, value.kind == VAL_NONE || value.kind == VAL_STRING);
    return value.kind == VAL_STRING ? val_text(value) : str_of(otherwise);
}

DType site_dtype(Site *site, const char *name, DType otherwise)
{
    int64_t number = site_int(site, name, 0);
    return number == 0 ? otherwise : number > 0 && number < DTYPE_COUNT ? (DType)number : DTYPE_UNKNOWN;
}

int site_choice(Site *site, const char *name, const char *const *choices)
{
    Str text = site_text(site, name, choices[0]);
    for (int i = 0; choices[i]; i++)
        if (str_is(text, choices[i]))
            return i;
    site->failed = true;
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

Ints site_input_ints(Site *site, uint32_t input)
{
    if (!site_has(site, input))
        return (Ints){0};
    const Type *type = site->in[input];
    const Tensor *tensor = site->tensors[input];
    int64_t count = type_count(type);
    if (count < 0 || count > (tensor ? MAX_INTS : MAX_CONTENTS))
        return (Ints){-1, true, NULL};
    if (!tensor && type->contents)
        return (Ints){(int32_t)count, true, type->contents};
    return ints_of(site->scratch, tensor, (int32_t)count);
}

Ints site_attr_ints(Site *site, const char *name)
{
    Val list = site_attr(site, name);
    if (list.kind == VAL_NONE || !site_require(site, list.kind == VAL_LIST && list.count <= MAX_INTS))
        return (Ints){0};
    Dim *items = arena_new(site->scratch, Dim, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        if (site_require(site, is_integer(list.items[i]) && dim_is_number(list.items[i].integer)))
            items[i] = list.items[i].integer;
    return (Ints){(int32_t)list.count, true, items};
}

Ints site_ints(Site *site, const char *name, uint32_t input)
{
    return site_has(site, input) ? site_input_ints(site, input) : site_attr_ints(site, name);
}

Dim site_scalar(Site *site, uint32_t input, Dim otherwise)
{
    Ints ints = site_input_ints(site, input);
    return !ints.given ? otherwise : ints.count == 1 ? ints.items[0] : DIM_UNKNOWN;
}

bool ints_are_numbers(Ints ints)
{
    for (int32_t i = 0; i < ints.count; i++)
        if (!dim_is_number(ints.items[i]))
            return false;
    return ints.count >= 0;
}

int32_t site_axis(Site *site, int64_t axis, int32_t rank)
{
    site_require(site, rank > 0 && dim_is_number(axis));
    return site_need(site, axis >= -rank && axis < rank) ? (int32_t)(axis < 0 ? axis + rank : axis) : 0;
}

uint32_t site_axes(Site *site, Ints axes, int32_t rank)
{
    uint32_t mask = 0;
    site_require(site, axes.count >= 0 && rank <= MAX_RANK);
    for (int32_t i = 0; i < axes.count && !site->failed; i++) {
        uint32_t bit = 1U << site_axis(site, axes.items[i], rank);
        site_require(site, !(mask & bit));
        mask |= bit;
    }
    return mask;
}

Dim *site_shape(Site *site, uint32_t output, int32_t rank, const Dim *dims)
{
    /* The spare dimension lets a rule write to the axis of a site that has failed. */
    Dim *copy = arena_new(site->scratch, Dim, (size_t)MAX(rank, 1));
    for (int32_t i = 0; i < rank; i++)
        copy[i] = dims ? dims[i] : DIM_UNKNOWN;
    site_require(site, rank <= MAX_RANK);
    site->out[output].rank = rank;
    site->out[output].dims = copy;
    return copy;
}

Dim *site_shape_like(Site *site, uint32_t output, const Type *type)
{
    return site_shape(site, output, type_rank(type), type->dims);
}

Dim site_dim(const Site *site, uint32_t input, int32_t axis)
{
    int32_t rank = type_rank(site->in[input]);
    return axis >= -rank && axis < rank ? site->in[input]->dims[axis < 0 ? axis + rank : axis] : DIM_UNKNOWN;
}

bool site_require_rank(Site *site, uint32_t input, int32_t rank)
{
    return site_need(site, site->in[input]->rank == RANK_UNKNOWN || site->in[input]->rank == rank);
}

Dim site_unify(Site *site, Dim a, Dim b)
{
    if (a == b)
        return a;
    site_need(site, !dim_is_number(a) || !dim_is_number(b));
    return dim_cost(site->dims, b) < dim_cost(site->dims, a) ? b : a;
}

Dim site_enforce(Site *site, Dim a, Dim b)
{
    if (a != b)
        site->enforced = arena_copy(site->scratch, &(Equality){a, b, site->enforced}, 1, sizeof(Equality));
    return site_unify(site, a, b);
}

Dim site_product(Site *site, const Dim *dims, int32_t count)
{
    Dim product = 1;
    for (int32_t i = 0; i < count; i++)
        product = product == 0 || dims[i] == 0 ? 0 : dim_mul(site->dims, product, dims[i]);
    return product;
}

void site_broadcast(Site *site, Dim *into, int32_t rank, const Dim *dims, int32_t count)
{
    into += rank - count;
    for (int32_t i = 0; i < count; i++) {
        Dim a = into[i], b = dims[i];
        if (a == b || b == 1)
            continue;
        site_need(site, !dim_is_number(b) || (b >= 0 && (a == 1 || !dim_is_number(a))));
        into[i] = dim_broadcast(site->dims, a, b);
    }
}
