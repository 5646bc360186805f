/* The attention operators of ONNX Runtime. */
#include "dialects/onnx/shape/contrib.h"

static int64_t head_count(OpContext *ctx, const char *name)
{
    int64_t count = ctx_int(ctx, name, 0);
    if (!ctx_require(ctx, count > 0 && count <= INT32_MAX))
        return 1;
    return count;
}

/* Of the values, where one matrix projects to queries, keys and values. */
static Dim projected_width(OpContext *ctx)
{
    Ints widths = ctx_attr_ints(ctx, "qkv_hidden_sizes");
    if (!widths.count)
        return dim_floor_div(ctx->dims, ctx_dim(ctx, 1, 1), 3);
    if (!ctx_require(ctx, widths.count == 3))
        return DIM_UNKNOWN;
    return widths.items[2];
}

/* The variant says which input is the past: [2, batch, heads, tokens, size]. */
bool shape_projecting_attention(OpContext *ctx)
{
    uint32_t past = (uint32_t)ctx->variant;
    Dim batch = ctx_dim(ctx, 0, 0), tokens = ctx_dim(ctx, 0, 1), width = projected_width(ctx), keys = tokens;
    int64_t heads = head_count(ctx, "num_heads");
    if (ctx_flag(ctx, "past_present_share_buffer", false))
        keys = DIM_UNKNOWN; /* providers differ */
    else if (ctx_has(ctx, past))
        keys = dim_add(ctx->dims, ctx_dim(ctx, past, 3), tokens);
    ctx_shape_of(ctx, 0, batch, tokens, width);
    ctx_shape_of(ctx, 1, 2, batch, heads, keys, dim_floor_div(ctx->dims, width, heads));
    return ctx_require_rank(ctx, 0, 3) && ctx_require_rank(ctx, 1, 2);
}

/* Keys and values are [batch, tokens, heads * size] or [batch, heads, tokens, size]. Or the queries or the keys hold
 * what follows them too, and are [batch, tokens, heads, parts, size]. */
bool shape_multi_head_attention(OpContext *ctx)
{
    int64_t heads = head_count(ctx, "num_heads");
    Dim batch = ctx_dim(ctx, 0, 0), queries = ctx_dim(ctx, 0, 1), keys = DIM_UNKNOWN, width = DIM_UNKNOWN;
    Dim key_size = DIM_UNKNOWN;
    if (type_rank(ctx->in[0]) == 3)
        key_size = dim_floor_div(ctx->dims, ctx_dim(ctx, 0, 2), heads);
    if (type_rank(ctx->in[2]) == 3)
        width = ctx_dim(ctx, 2, 2);
    else if (type_rank(ctx->in[2]) == 4)
        width = dim_mul(ctx->dims, ctx_dim(ctx, 2, 3), heads);
    else if (type_rank(ctx->in[1]) == 5)
        width = ctx_dim(ctx, 0, 2);
    else if (type_rank(ctx->in[0]) == 5)
        width = dim_mul(ctx->dims, ctx_dim(ctx, 0, 4), heads);
    if (ctx_has(ctx, 2) && !ctx_has(ctx, MULTI_HEAD_PAST_LENGTH))
        keys = ctx_dim(ctx, 1, -2);
    if (ctx_has(ctx, MULTI_HEAD_PAST))
        keys = dim_add(ctx->dims, ctx_dim(ctx, MULTI_HEAD_PAST, 2), keys);
    ctx_shape_of(ctx, 0, batch, queries, width);
    ctx_shape_of(ctx, 1, batch, heads, keys, key_size);
    ctx_shape_of(ctx, 2, batch, heads, keys, dim_floor_div(ctx->dims, width, heads));
    ctx_shape_of(ctx, 3, batch, heads, queries, keys);
    return true;
}

/* Without keys, the first input holds the heads of the queries, the keys and the values side by side. */
static Dim grouped_head_size(OpContext *ctx, int64_t heads, int64_t key_heads)
{
    if (!ctx_has(ctx, 1))
        heads += 2 * key_heads;
    return dim_floor_div(ctx->dims, ctx_dim(ctx, 0, 2), heads);
}

/* The past may have room for the new tokens. If it is quantised, its heads may have another size. */
bool shape_group_query_attention(OpContext *ctx)
{
    int64_t heads = head_count(ctx, "num_heads"), key_heads = head_count(ctx, "kv_num_heads");
    Dim batch = ctx_dim(ctx, 0, 0), queries = ctx_dim(ctx, 0, 1), size = grouped_head_size(ctx, heads, key_heads);
    Dim total = ctx_scalar(ctx, GROUP_QUERY_TOTAL, DIM_UNKNOWN);
    ctx_shape_of(ctx, 0, batch, queries, ctx_has(ctx, 1) ? ctx_dim(ctx, 0, 2) : dim_mul(ctx->dims, size, heads));
    if (ctx_flag(ctx, "sliding_window_cache", false))
        total = DIM_UNKNOWN;
    bool is_quantized = ctx_int(ctx, "kv_cache_bit_width", 0);
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t past = GROUP_QUERY_PAST + i;
        Dim *dims = ctx_shape_of(ctx, 1 + i, batch, key_heads, total, is_quantized ? DIM_UNKNOWN : size);
        if (ctx_has(ctx, past)) {
            ctx->out[1 + i].dtype = type_dtype(ctx->in[past]);
            dims[2] = dim_max(ctx->dims, total, ctx_dim(ctx, past, 2));
        } else if (!is_quantized) {
            ctx->out[1 + i].dtype = ctx->out[0].dtype;
        }
    }
    ctx_shape_of(ctx, 3, batch, heads, queries, total);
    return ctx_require_rank(ctx, 0, 3);
}

/* The same without padding: [tokens of the whole batch, width]. */

bool shape_unpadded_attention(OpContext *ctx)
{
    return ctx_shape_of(ctx, 0, ctx_dim(ctx, 0, 0), projected_width(ctx)) && ctx_require_rank(ctx, 0, 2);
}

bool shape_unpadded_multi_head_attention(OpContext *ctx)
{
    Dim width = ctx_dim(ctx, 2, 1);
    if (!ctx_has(ctx, 2))
        width = dim_mul(ctx->dims, ctx_dim(ctx, 0, 1), ctx_dim(ctx, 0, 3));
    return ctx_shape_of(ctx, 0, ctx_dim(ctx, 0, 0), width);
}

bool shape_remove_padding(OpContext *ctx)
{
    Dim batch = ctx_dim(ctx, 0, 0);
    ctx_shape_of(ctx, 0, DIM_UNKNOWN, ctx_dim(ctx, 0, 2));
    ctx_shape_of(ctx, 1, batch, ctx_dim(ctx, 0, 1));
    ctx_shape_of(ctx, 2, dim_add(ctx->dims, batch, 1));
    ctx_shape_of(ctx, 3, 1);
    return ctx_require_rank(ctx, 0, 3);
}

bool shape_restore_padding(OpContext *ctx)
{
    ctx_shape_of(ctx, 0, ctx_dim(ctx, 1, 0), ctx_dim(ctx, 1, 1), ctx_dim(ctx, 0, 1));
    return ctx_require_rank(ctx, 0, 2) && ctx_require_rank(ctx, 1, 2);
}

bool shape_position_bias(OpContext *ctx)
{
    return ctx_shape_of(ctx, 0, 1, ctx_dim(ctx, 0, 1), ctx_scalar(ctx, 1, DIM_UNKNOWN),
                        ctx_scalar(ctx, 2, DIM_UNKNOWN));
}
