/* Follows the elements of small integer and bool tensors. */
#include "dialects/onnx/infer/internal.h"

/* A Dim is an i64, so the kernel of an operator that only moves elements can move symbolic ones. */
static Tensor *tensor_of_dims(Site *site, uint32_t input)
{
    const Type *type = site->in[input];
    Ints ints = site_input_ints(site, input);
    Tensor tensor = {DTYPE_I64,
                     (uint32_t)type->rank,
                     type->dims,
                     (size_t)ints.count,
                     (size_t)ints.count * sizeof(Dim),
                     .data = (Dim *)ints.items};
    return arena_copy(site->scratch, &tensor, 1, sizeof tensor);
}

/* An input as a constant, or NULL if an element is not a number. */
static Tensor *tensor_of_numbers(Site *site, uint32_t input)
{
    if (site->tensors[input])
        return site->tensors[input];
    Ints ints = site_input_ints(site, input);
    if (!ints_are_numbers(ints) || !dtype_is_exact(site->in[input]->dtype))
        return NULL;
    Tensor *tensor = tensor_of_dims(site, input);
    tensor->dtype = site->in[input]->dtype;
    tensor->size = tensor->count * dtype_bits(tensor->dtype) / 8;
    tensor->data = arena_alloc(site->scratch, tensor->size, 1);
    for (int32_t i = 0; i < ints.count; i++)
        tensor_set_int(tensor, (size_t)i, ints.items[i]);
    return tensor;
}

/* Runs the kernel, with the first `moved` inputs as symbolic elements. False if another input is not known. */
static bool run_kernel(Site *site, const Operator *standard, uint32_t moved)
{
    Site run = *site;
    run.tensors = arena_new(site->scratch, Tensor *, MAX(site->input_count, FIXED_INPUTS));
    run.out = arena_copy(site->scratch, site->out, MAX(site->output_count, FIXED_OUTPUTS), sizeof(Type));
    for (uint32_t i = 0; i < site->input_count; i++)
        if (site_has(site, i) && !(run.tensors[i] = i < moved ? tensor_of_dims(site, i) : tensor_of_numbers(site, i)))
            return false;
    for (uint32_t i = 0; moved && i < site->output_count; i++)
        run.out[i].dtype = DTYPE_I64;
    if (!operator_run(standard, &run, SIZE_MAX))
        return true;
    for (uint32_t i = 0; i < site->output_count; i++) {
        Tensor *result = run.results[i];
        site->out[i].contents = moved ? arena_copy(site->scratch, result->data, result->count, sizeof(Dim))
                                      : ints_of(site->scratch, result, (int32_t)result->count).items;
        tensor_release(site->graph->heap, result);
    }
    return true;
}

/* Symbolic arithmetic */

static Dim below(DimTable *table, Dim a, Dim b)
{
    if (a == DIM_UNKNOWN || b == DIM_UNKNOWN)
        return DIM_UNKNOWN;
    return dim_at_most(table, b, a) ? 0 : dim_at_most(table, dim_add(table, a, 1), b) ? 1 : DIM_UNKNOWN;
}

static Dim negation(Dim truth)
{
    return dim_is_number(truth) ? !truth : DIM_UNKNOWN;
}

static Dim equality(DimTable *table, Dim a, Dim b)
{
    return dim_same(a, b) ? 1 : below(table, a, b) == 1 || below(table, b, a) == 1 ? 0 : DIM_UNKNOWN;
}

static Dim remainder_of(DimTable *table, Dim a, Dim b)
{
    bool natural = dim_at_most(table, 0, a) && dim_at_most(table, 0, b);
    return natural ? dim_sub(table, a, dim_mul(table, b, dim_div(table, a, b))) : DIM_UNKNOWN;
}

static Dim apply(DimTable *table, Function function, Dim a, Dim b)
{
    switch (function) {
    case FN_ADD: return dim_add(table, a, b);
    case FN_SUB: return dim_sub(table, a, b);
    case FN_MUL: return dim_mul(table, a, b);
    case FN_DIV: return dim_div(table, a, b);
    case FN_MOD: return remainder_of(table, a, b);
    case FN_POW: return b == 1 ? a : b == 2 ? dim_mul(table, a, a) : DIM_UNKNOWN;
    case FN_MIN: return dim_min(table, a, b);
    case FN_MAX: return dim_max(table, a, b);
    case FN_EQUAL: return equality(table, a, b);
    case FN_LESS: return below(table, a, b);
    case FN_GREATER: return below(table, b, a);
    case FN_LESS_OR_EQUAL: return negation(below(table, b, a));
    case FN_GREATER_OR_EQUAL: return negation(below(table, a, b));
    case FN_AND: return a == 0 || b == 0 ? 0 : a == 1 ? b : DIM_UNKNOWN;
    case FN_OR: return a == 1 || b == 1 ? 1 : a == 0 ? b : DIM_UNKNOWN;
    default: return DIM_UNKNOWN;
    }
}

static Dim apply_unary(DimTable *table, Function function, Dim a)
{
    switch (function) {
    case FN_NOT: return negation(a);
    case FN_NEG: return dim_sub(table, 0, a);
    case FN_ABS: return dim_max(table, a, dim_sub(table, 0, a));
    case FN_RELU: return dim_max(table, a, 0);
    default: return DIM_UNKNOWN;
    }
}

/* The element of an input that broadcasts to the output's element at `index`. */
static Dim element_for(const Site *site, const Ints *inputs, uint32_t input, int64_t index)
{
    const Type *from = site->in[input], *to = &site->out[0];
    int64_t offset = 0, stride = 1;
    for (int32_t i = 1; i <= MIN(from->rank, to->rank); i++) {
        int64_t size = from->dims[from->rank - i];
        offset += size == 1 ? 0 : index % to->dims[to->rank - i] * stride;
        index /= to->dims[to->rank - i];
        stride *= size;
    }
    return offset < inputs[input].count ? inputs[input].items[offset] : DIM_UNKNOWN;
}

static Dim chosen(const Site *site, const Ints *inputs, int64_t index)
{
    Dim condition = element_for(site, inputs, 0, index);
    Dim yes = element_for(site, inputs, 1, index), no = element_for(site, inputs, 2, index);
    return condition == 1 || yes == no ? yes : condition == 0 ? no : DIM_UNKNOWN;
}

static Dim element_of(Site *site, Follow follow, const Ints *inputs, int64_t index)
{
    DimTable *table = site->dims;
    Function function = (Function)site->variant;
    Dim result = element_for(site, inputs, 0, index);
    switch (follow) {
    case FOLLOW_CAST: return site->out[0].dtype == DTYPE_BOOL ? negation(equality(table, result, 0)) : result;
    case FOLLOW_UNARY: return apply_unary(table, function, result);
    case FOLLOW_WHERE: return chosen(site, inputs, index);
    case FOLLOW_RANGE: return dim_add(table, result, dim_mul(table, index, element_for(site, inputs, 2, index)));
    case FOLLOW_REDUCE:
        for (int32_t i = 1; i < inputs[0].count; i++)
            result = apply(table, function, result, inputs[0].items[i]);
        return type_count(&site->out[0]) == 1 ? result : DIM_UNKNOWN;
    default:
        for (uint32_t i = 1; i < site->input_count; i++)
            result = apply(table, function, result, element_for(site, inputs, i, index));
        return result;
    }
}

/* A result that the dtype may not hold would wrap. */
static Dim if_it_fits(const DimTable *table, Dim dim, DType dtype)
{
    int64_t least, most;
    dim_bounds(table, dim, &least, &most);
    bool unbounded = most == INT64_MAX && dtype != DTYPE_I64;
    return !unbounded && dtype_holds(dtype, least) && dtype_holds(dtype, most) ? dim : DIM_UNKNOWN;
}

static void compute(Site *site, Follow follow)
{
    Ints *inputs = arena_new(site->scratch, Ints, MAX(site->input_count, FIXED_INPUTS));
    for (uint32_t i = 0; i < site->input_count; i++)
        inputs[i] = site_input_ints(site, i);
    int64_t count = type_count(&site->out[0]);
    Dim *contents = arena_new(site->scratch, Dim, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        contents[i] = if_it_fits(site->dims, element_of(site, follow, inputs, i), site->out[0].dtype);
    site->out[0].contents = contents;
}

static bool is_small(const Type *type)
{
    int64_t count = type_count(type);
    return count >= 0 && count <= MAX_CONTENTS;
}

static bool can_follow(const Site *site, const Operator *standard)
{
    if (!standard->kernel || standard->follow == FOLLOW_OWN || site->version < 7)
        return false;
    for (uint32_t i = 0; i < site->output_count; i++)
        if (!dtype_is_exact(site->out[i].dtype) || !is_small(&site->out[i]))
            return false;
    for (uint32_t i = 0; i < site->input_count; i++)
        if (site_has(site, i) && !is_small(site->in[i]))
            return false;
    return true;
}

void infer_contents(Site *site, const Operator *standard)
{
    Follow follow = standard->follow;
    if (follow == FOLLOW_CAST) /* of a second input only the dtype matters */
        site->input_count = MIN(site->input_count, 1);
    if (!can_follow(site, standard))
        return;
    uint32_t moved = follow == FOLLOW_JOIN ? site->input_count : follow == FOLLOW_MOVE;
    if (!run_kernel(site, standard, moved) && follow >= FOLLOW_CAST)
        compute(site, follow);
}

const Type *infer_with_contents(Arena *arena, const Type *type, const Tensor *tensor)
{
    if (!dtype_is_exact(tensor->dtype) || tensor->count > MAX_CONTENTS)
        return type;
    Type *copy = arena_copy(arena, type, 1, sizeof *type);
    copy->contents = ints_of(arena, tensor, (int32_t)tensor->count).items;
    return copy;
}
