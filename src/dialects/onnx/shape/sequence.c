/* Sequences and optionals. A sequence's type says what holds for all its elements, and not how many there are. */
#include "dialects/onnx/shape/rules.h"

static bool wrap(OpContext *ctx, TypeKind kind, const Type *element)
{
    Type *plain = NULL;
    if (element) {
        plain = arena_copy(ctx->scratch, element, 1, sizeof(Type));
        plain->contents = NULL;
    }
    ctx->out[0] = (Type){kind, .rank = RANK_UNKNOWN, .element = plain};
    return true;
}

bool shape_sequence_empty(OpContext *ctx)
{
    return wrap(ctx, TYPE_SEQUENCE, type_tensor(ctx->scratch, ctx_dtype(ctx, "dtype", DTYPE_F32), RANK_UNKNOWN, NULL));
}

bool shape_sequence_construct(OpContext *ctx)
{
    const Type *element = ctx->in[0];
    for (uint32_t i = 1; i < ctx->input_count; i++)
        element = type_join(ctx->scratch, element, ctx->in[i]);
    return wrap(ctx, TYPE_SEQUENCE, element);
}

bool shape_sequence_insert(OpContext *ctx)
{
    return wrap(ctx, TYPE_SEQUENCE, type_join(ctx->scratch, ctx->in[0]->element, ctx->in[1]));
}

bool shape_sequence_at(OpContext *ctx)
{
    if (ctx->in[0]->element)
        ctx->out[0] = *ctx->in[0]->element;
    return true;
}

/* The length that all pieces have, if they have the same. */
static Dim piece_length(OpContext *ctx, Dim whole)
{
    Ints sizes = ctx_input_ints(ctx, 1);
    if (!sizes.given)
        return 1;
    if (sizes.count < 1)
        return DIM_UNKNOWN;
    Dim total = 0;
    for (int32_t i = 0; i < sizes.count; i++)
        total = dim_add(ctx->dims, total, sizes.items[i]);
    if (ctx->in[1]->rank == 1)
        ctx_unify(ctx, whole, total);
    for (int32_t i = 1; i < sizes.count; i++)
        if (sizes.items[i] != sizes.items[0])
            return DIM_UNKNOWN;
    bool even = ctx->in[1]->rank == 1 || dim_exact_div(ctx->dims, whole, sizes.items[0]) != DIM_UNKNOWN;
    return even ? sizes.items[0] : DIM_UNKNOWN;
}

bool shape_split_to_sequence(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    if (x->rank == RANK_UNKNOWN)
        return wrap(ctx, TYPE_SEQUENCE, x);
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", 0), x->rank), rank = 0;
    bool keep = ctx_flag(ctx, "keepdims", 1);
    if (!keep && ctx_has(ctx, 1)) /* runtimes differ on whether the axis goes */
        return wrap(ctx, TYPE_SEQUENCE, type_tensor(ctx->scratch, x->dtype, RANK_UNKNOWN, NULL));
    Dim dims[MAX_RANK];
    for (int32_t i = 0; i < x->rank; i++)
        if (i != axis || keep)
            dims[rank++] = i == axis ? piece_length(ctx, x->dims[i]) : x->dims[i];
    return wrap(ctx, TYPE_SEQUENCE, type_tensor(ctx->scratch, x->dtype, rank, dims));
}

bool shape_concat_from_sequence(OpContext *ctx)
{
    const Type *element = ctx->in[0]->element;
    ctx->out[0].dtype = type_dtype(element);
    if (type_rank(element) == RANK_UNKNOWN)
        return false;
    bool stacks = ctx_flag(ctx, "new_axis", 0);
    int32_t rank = element->rank + stacks, axis = ctx_axis(ctx, ctx_int(ctx, "axis", INT64_MAX), rank);
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = i == axis ? DIM_UNKNOWN : element->dims[i - (stacks && i > axis)];
    return true;
}

bool shape_optional(OpContext *ctx)
{
    Val given = ctx_attr(ctx, "type");
    if (ctx_has(ctx, 0))
        return wrap(ctx, TYPE_OPTIONAL, ctx->in[0]);
    if (given.kind != VAL_TYPE)
        return wrap(ctx, TYPE_OPTIONAL, NULL);
    return wrap(ctx, TYPE_OPTIONAL, type_forget(ctx->scratch, ctx->dims, given.type, FORGET_SHAPE));
}

bool shape_optional_element(OpContext *ctx)
{
    if (ctx->in[0]->kind == TYPE_OPTIONAL)
        return shape_sequence_at(ctx);
    return shape_identity(ctx);
}
