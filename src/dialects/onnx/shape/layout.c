/* Operators that rearrange, repeat, join or part whole tensors. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

bool geometry_permutation(OpContext *ctx, int32_t order[MAX_RANK])
{
    int32_t rank = ctx->in[0]->rank;
    Ints perm = ctx_attr_ints(ctx, "perm");
    ctx_axes(ctx, perm, rank);
    for (int32_t i = 0; i < rank && ctx_need(ctx, !perm.given || (perm.count == rank && perm.items[i] >= 0)); i++)
        order[i] = (int32_t)ints_item(perm, i, rank - 1 - i);
    return !ctx->failed;
}

bool shape_transpose(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    int32_t order[MAX_RANK] = {0};
    if (x->rank == RANK_UNKNOWN) {
        Ints perm = ctx_attr_ints(ctx, "perm");
        return perm.count > 0 && ctx_shape(ctx, 0, perm.count, NULL);
    }
    Dim *dims = ctx_shape(ctx, 0, x->rank, NULL);
    geometry_permutation(ctx, order);
    for (int32_t i = 0; i < x->rank; i++)
        dims[i] = x->dims[order[i]];
    return true;
}

bool shape_expand(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    Ints target = ctx_input_ints(ctx, 1);
    if (x->rank == RANK_UNKNOWN || !target.given || target.count < 0 || target.count > MAX_RANK)
        return false;
    int32_t rank = MAX(x->rank, target.count);
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = i < rank - x->rank ? 1 : x->dims[i - (rank - x->rank)];
    ctx_broadcast(ctx, dims, rank, target.items, target.count);
    return ctx_require_rank(ctx, 1, 1);
}

bool shape_tile(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    Ints repeats = ctx_input_ints(ctx, 1);
    if (x->rank == RANK_UNKNOWN || ctx->version < 6 || !repeats.given)
        return false;
    Dim *dims = ctx_shape(ctx, 0, x->rank, NULL);
    for (int32_t i = 0; i < x->rank && repeats.count == x->rank; i++) {
        ctx_need(ctx, !dim_is_number(repeats.items[i]) || repeats.items[i] >= 0);
        dims[i] = dim_mul(ctx->dims, x->dims[i], repeats.items[i]);
    }
    return ctx_need(ctx, repeats.count < 0 || repeats.count == x->rank);
}

/* ONNX Runtime does not look at the other axes of an empty input. So their sizes are those of the inputs that are sure
 * to have something on the joined axis. Without one, any that may have something can decide, or else the first. */
static Dim common_size(OpContext *ctx, int32_t joined, int32_t axis)
{
    Dim sure = DIM_UNKNOWN, shared = ctx_dim(ctx, 0, axis);
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        Dim size = ctx_dim(ctx, i, axis), length = ctx_dim(ctx, i, joined);
        if (dim_at_most(ctx->dims, 1, length))
            sure = ctx_enforce(ctx, sure, size);
        if (length != 0 && size != shared)
            shared = DIM_UNKNOWN;
    }
    if (sure != DIM_UNKNOWN)
        return sure;
    return shared;
}

bool shape_concat(OpContext *ctx)
{
    int32_t rank = RANK_UNKNOWN;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        rank = MAX(rank, ctx->in[i]->rank);
        if (!ctx->out[0].dtype)
            ctx->out[0].dtype = type_dtype(ctx->in[i]);
    }
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", ctx->version < 4 ? 1 : INT64_MAX), rank);
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    dims[axis] = 0;
    for (uint32_t i = 0; i < ctx->input_count && ctx_require_rank(ctx, i, rank); i++)
        dims[axis] = dim_add(ctx->dims, dims[axis], ctx_dim(ctx, i, axis));
    for (int32_t i = 0; i < rank && !ctx->failed; i++)
        if (i != axis)
            dims[i] = common_size(ctx, axis, i);
    return true;
}

bool shape_split(OpContext *ctx)
{
    const Type *x = ctx->in[0];
    int32_t axis = ctx_axis(ctx, ctx_int(ctx, "axis", 0), x->rank);
    int64_t count = ctx->output_count, uneven = ctx_int(ctx, "num_outputs", 0);
    Ints sizes = ctx_ints(ctx, "split", 1);
    if (!ctx_need(ctx, (sizes.count <= 0 || sizes.count == count) && (!uneven || uneven == count)))
        return false;
    Dim rest = x->dims[axis];
    Dim share = uneven ? dim_ceil_div(ctx->dims, rest, count) : dim_floor_div(ctx->dims, rest, count);
    for (uint32_t i = 0; i < count; i++) {
        Dim size = share;
        if (sizes.count)
            size = ints_item(sizes, (int32_t)i, share);
        if (i == count - 1 && (uneven || size == DIM_UNKNOWN))
            size = rest;
        ctx_shape_like(ctx, i, x)[axis] = size;
        rest = dim_sub(ctx->dims, rest, size);
    }
    ctx_unify(ctx, rest, 0);
    return true;
}

static Dim whole_quotient(OpContext *ctx, Dim size, int64_t divisor)
{
    ctx_require(ctx, !dim_is_number(size) || size % divisor == 0);
    return dim_floor_div(ctx->dims, size, divisor);
}

static int64_t block_size(OpContext *ctx)
{
    int64_t block = ctx_int(ctx, "blocksize", 0);
    if (!ctx_require_rank(ctx, 0, 4) || !ctx_require(ctx, block > 0 && block <= INT32_MAX))
        return 1;
    return block;
}

bool shape_depth_to_space(OpContext *ctx)
{
    int64_t block = block_size(ctx);
    ctx_shape_of(ctx, 0, ctx_dim(ctx, 0, 0), whole_quotient(ctx, ctx_dim(ctx, 0, 1), block * block),
                 dim_mul(ctx->dims, ctx_dim(ctx, 0, 2), block), dim_mul(ctx->dims, ctx_dim(ctx, 0, 3), block));
    return true;
}

bool shape_space_to_depth(OpContext *ctx)
{
    int64_t block = block_size(ctx);
    ctx_shape_of(ctx, 0, ctx_dim(ctx, 0, 0), dim_mul(ctx->dims, ctx_dim(ctx, 0, 1), block * block),
                 whole_quotient(ctx, ctx_dim(ctx, 0, 2), block), whole_quotient(ctx, ctx_dim(ctx, 0, 3), block));
    return true;
}

bool geometry_packing(OpContext *ctx, Packing *packing)
{
    int64_t bits = ctx_int(ctx, "bits", 0), codes = 1;
    bool is_binary = bits >= 1 && bits <= 8;
    packing->radix = ctx_int(ctx, "radix", is_binary ? 1 << bits : 0);
    packing->group = ctx_int(ctx, "group_size", is_binary);
    packing->axis = ctx_axis(ctx, ctx_int(ctx, "axis", -1), ctx->in[0]->rank);
    ctx_require(ctx, packing->radix >= 2 && packing->radix <= 256 && packing->group >= 1);
    for (int64_t i = 0; i < packing->group && !ctx->failed; i++)
        ctx_require(ctx, !MUL_OVERFLOWS(codes, packing->radix, &codes));
    if (ctx->failed)
        return false;
    assert(codes >= 2);
    packing->width = highest_bit((uint64_t)codes - 1) + 1;
    return true;
}

static Dim packed_words(OpContext *ctx, const Packing *packing, Dim count, DType word)
{
    Dim bits = dim_mul(ctx->dims, dim_ceil_div(ctx->dims, count, packing->group), packing->width);
    return dim_ceil_div(ctx->dims, bits, dtype_bits(word));
}

bool shape_pack(OpContext *ctx)
{
    Packing packing;
    ctx->out[0].dtype = ctx_dtype(ctx, "output_type", DTYPE_U8);
    if (!geometry_packing(ctx, &packing))
        return false;
    Dim *dims = ctx_shape_like(ctx, 0, ctx->in[0]);
    dims[packing.axis] = packed_words(ctx, &packing, dims[packing.axis], ctx->out[0].dtype);
    return true;
}

bool shape_unpack(OpContext *ctx)
{
    Packing packing;
    if (!geometry_packing(ctx, &packing))
        return false;
    Dim *dims = ctx_shape_like(ctx, 0, ctx->in[0]), count = ctx_scalar(ctx, 1, DIM_UNKNOWN);
    ctx_unify(ctx, dims[packing.axis], packed_words(ctx, &packing, count, ctx->in[0]->dtype));
    dims[packing.axis] = count;
    return true;
}
