/* Follows the elements of small integer and bool tensors. */
#include "dialects/onnx/infer/internal.h"

/* A Dim is an i64, so the kernel of an operator that only moves elements can move symbolic ones. */
static Tensor *tensor_of_dims(OpContext *ctx, uint32_t input)
{
    const Type *type = ctx->in[input];
    Ints ints = ctx_input_ints(ctx, input);
    assert(ints.count >= 0); /* only small inputs are followed */
    Tensor tensor = {DTYPE_I64,
                     (uint32_t)type->rank,
                     type->dims,
                     (size_t)ints.count,
                     (size_t)ints.count * sizeof(Dim),
                     .data = (Dim *)ints.items};
    return arena_copy(ctx->scratch, &tensor, 1, sizeof tensor);
}

/* An input as a constant, or NULL if an element is not a number. */
static Tensor *tensor_of_numbers(OpContext *ctx, uint32_t input)
{
    if (ctx->tensors[input])
        return ctx->tensors[input];
    Ints ints = ctx_input_ints(ctx, input);
    if (!ints_are_numbers(ints) || !dtype_is_exact(ctx->in[input]->dtype))
        return NULL;
    Tensor *tensor = tensor_of_dims(ctx, input);
    tensor->dtype = ctx->in[input]->dtype;
    tensor->size = tensor->count * dtype_bits(tensor->dtype) / 8;
    tensor->data = arena_alloc(ctx->scratch, tensor->size, 1);
    for (int32_t i = 0; i < ints.count; i++)
        tensor_set_int(tensor, (size_t)i, ints.items[i]);
    return tensor;
}

/* Runs the kernel, with the first `moved` inputs as symbolic elements. False if another input is not known. */
static bool run_kernel(OpContext *ctx, const Operator *standard, uint32_t moved)
{
    OpContext run = *ctx;
    run.tensors = arena_new(ctx->scratch, Tensor *, MAX(ctx->input_count, FIXED_INPUTS));
    run.out = arena_copy(ctx->scratch, ctx->out, MAX(ctx->output_count, FIXED_OUTPUTS), sizeof(Type));
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        if (!ctx_has(ctx, i))
            continue;
        run.tensors[i] = i < moved ? tensor_of_dims(ctx, i) : tensor_of_numbers(ctx, i);
        if (!run.tensors[i])
            return false;
    }
    for (uint32_t i = 0; moved && i < ctx->output_count; i++)
        run.out[i].dtype = DTYPE_I64;
    if (!operator_run(standard, &run, SIZE_MAX))
        return true;
    for (uint32_t i = 0; i < ctx->output_count; i++) {
        Tensor *result = run.results[i];
        if (moved)
            ctx->out[i].contents = arena_copy(ctx->scratch, result->data, result->count, sizeof(Dim));
        else
            ctx->out[i].contents = ints_of(ctx->scratch, result, (int32_t)result->count).items;
        tensor_release(ctx->graph->heap, result);
    }
    return true;
}

/* Symbolic arithmetic */

static Dim below(DimTable *table, Dim a, Dim b)
{
    if (a == DIM_UNKNOWN || b == DIM_UNKNOWN)
        return DIM_UNKNOWN;
    if (dim_at_most(table, b, a))
        return 0;
    if (dim_at_most(table, dim_add(table, a, 1), b))
        return 1;
    return DIM_UNKNOWN;
}

static Dim negation(Dim truth)
{
    return dim_is_number(truth) ? !truth : DIM_UNKNOWN;
}

static Dim equality(DimTable *table, Dim a, Dim b)
{
    if (dim_same(a, b))
        return 1;
    if (below(table, a, b) == 1 || below(table, b, a) == 1)
        return 0;
    return DIM_UNKNOWN;
}

static Dim remainder_of(DimTable *table, Dim a, Dim b)
{
    if (!dim_at_most(table, 0, a) || !dim_at_most(table, 0, b))
        return DIM_UNKNOWN;
    return dim_sub(table, a, dim_mul(table, b, dim_div(table, a, b)));
}

static Dim power_of(DimTable *table, Dim base, Dim exponent)
{
    if (exponent == 1)
        return base;
    if (exponent == 2)
        return dim_mul(table, base, base);
    return DIM_UNKNOWN;
}

/* And, which a 0 decides, or Or, which a 1 does. */
static Dim connective(Dim deciding, Dim a, Dim b)
{
    if (a == deciding || b == deciding)
        return deciding;
    if (a == !deciding)
        return b;
    return DIM_UNKNOWN;
}

static Dim apply(DimTable *table, Function function, Dim a, Dim b)
{
    switch (function) {
    case FN_ADD: return dim_add(table, a, b);
    case FN_SUB: return dim_sub(table, a, b);
    case FN_MUL: return dim_mul(table, a, b);
    case FN_DIV: return dim_div(table, a, b);
    case FN_MOD: return remainder_of(table, a, b);
    case FN_POW: return power_of(table, a, b);
    case FN_MIN: return dim_min(table, a, b);
    case FN_MAX: return dim_max(table, a, b);
    case FN_EQUAL: return equality(table, a, b);
    case FN_LESS: return below(table, a, b);
    case FN_GREATER: return below(table, b, a);
    case FN_LESS_OR_EQUAL: return negation(below(table, b, a));
    case FN_GREATER_OR_EQUAL: return negation(below(table, a, b));
    case FN_AND: return connective(0, a, b);
    case FN_OR: return connective(1, a, b);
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
static Dim element_for(const OpContext *ctx, const Ints *inputs, uint32_t input, int64_t index)
{
    const Type *from = ctx->in[input], *to = &ctx->out[0];
    int64_t offset = 0, stride = 1;
    for (int32_t i = 1; i <= MIN(from->rank, to->rank); i++) {
        int64_t size = from->dims[from->rank - i];
        if (size != 1)
            offset += index % to->dims[to->rank - i] * stride;
        index /= to->dims[to->rank - i];
        stride *= size;
    }
    return offset < inputs[input].count ? inputs[input].items[offset] : DIM_UNKNOWN;
}

static Dim chosen(const OpContext *ctx, const Ints *inputs, int64_t index)
{
    Dim condition = element_for(ctx, inputs, 0, index);
    Dim yes = element_for(ctx, inputs, 1, index), no = element_for(ctx, inputs, 2, index);
    if (condition == 1 || yes == no)
        return yes;
    return condition == 0 ? no : DIM_UNKNOWN;
}

static Dim element_of(OpContext *ctx, Follow follow, const Ints *inputs, int64_t index)
{
    DimTable *table = ctx->dims;
    Function function = (Function)ctx->variant;
    Dim result = element_for(ctx, inputs, 0, index);
    switch (follow) {
    case FOLLOW_CAST: return ctx->out[0].dtype == DTYPE_BOOL ? negation(equality(table, result, 0)) : result;
    case FOLLOW_UNARY: return apply_unary(table, function, result);
    case FOLLOW_WHERE: return chosen(ctx, inputs, index);
    case FOLLOW_RANGE: return dim_add(table, result, dim_mul(table, index, element_for(ctx, inputs, 2, index)));
    case FOLLOW_REDUCE:
        for (int32_t i = 1; i < inputs[0].count; i++)
            result = apply(table, function, result, inputs[0].items[i]);
        return type_count(&ctx->out[0]) == 1 ? result : DIM_UNKNOWN;
    default:
        for (uint32_t i = 1; i < ctx->input_count; i++)
            result = apply(table, function, result, element_for(ctx, inputs, i, index));
        return result;
    }
}

/* A result that the dtype may not hold would wrap. */
static Dim if_it_fits(const DimTable *table, Dim dim, DType dtype)
{
    int64_t min, max;
    dim_bounds(table, dim, &min, &max);
    bool unbounded = max == INT64_MAX && dtype != DTYPE_I64;
    if (unbounded || !dtype_holds(dtype, min) || !dtype_holds(dtype, max))
        return DIM_UNKNOWN;
    return dim;
}

static void compute(OpContext *ctx, Follow follow)
{
    Ints *inputs = arena_new(ctx->scratch, Ints, MAX(ctx->input_count, FIXED_INPUTS));
    for (uint32_t i = 0; i < ctx->input_count; i++)
        inputs[i] = ctx_input_ints(ctx, i);
    int64_t count = type_count(&ctx->out[0]);
    Dim *contents = arena_new(ctx->scratch, Dim, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        contents[i] = if_it_fits(ctx->dims, element_of(ctx, follow, inputs, i), ctx->out[0].dtype);
    ctx->out[0].contents = contents;
}

static bool is_small(const Type *type)
{
    int64_t count = type_count(type);
    return count >= 0 && count <= MAX_CONTENTS;
}

static bool can_follow(const OpContext *ctx, const Operator *standard)
{
    if (!standard->kernel || standard->follow == FOLLOW_OWN || ctx->version < 7)
        return false;
    for (uint32_t i = 0; i < ctx->output_count; i++)
        if (!dtype_is_exact(ctx->out[i].dtype) || !is_small(&ctx->out[i]))
            return false;
    for (uint32_t i = 0; i < ctx->input_count; i++)
        if (ctx_has(ctx, i) && !is_small(ctx->in[i]))
            return false;
    return true;
}

void infer_contents(OpContext *ctx, const Operator *standard)
{
    Follow follow = standard->follow;
    if (follow == FOLLOW_CAST) /* of a second input only the dtype matters */
        ctx->input_count = MIN(ctx->input_count, 1);
    if (!can_follow(ctx, standard))
        return;
    uint32_t moved = follow == FOLLOW_JOIN ? ctx->input_count : follow == FOLLOW_MOVE;
    if (!run_kernel(ctx, standard, moved) && follow >= FOLLOW_CAST)
        compute(ctx, follow);
}

const Type *infer_with_contents(Arena *arena, const Type *type, const Tensor *tensor)
{
    if (!dtype_is_exact(tensor->dtype) || tensor->count > MAX_CONTENTS)
        return type;
    Type *copy = arena_copy(arena, type, 1, sizeof *type);
    copy->contents = ints_of(arena, tensor, (int32_t)tensor->count).items;
    return copy;
}
