/* Operators over sequences of tokens: recurrent networks and attention. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

bool shape_recurrent(OpContext *ctx)
{
    bool batch_first = ctx_flag(ctx, "layout", 0);
    Dim steps = ctx_dim(ctx, 0, batch_first), batch = ctx_dim(ctx, 0, !batch_first);
    Dim ways = ctx_choice(ctx, "direction", CHOICES("forward", "reverse", "bidirectional")) == 2 ? 2 : 1;
    Dim hidden = ctx_unify(ctx, dim_of(ctx_int(ctx, "hidden_size", DIM_UNKNOWN)), ctx_dim(ctx, 2, 2));
    for (uint32_t state = 5; state < MIN(ctx->input_count, 7); state++) /* the initial ones */
        ctx_unify(ctx, batch, ctx_dim(ctx, state, !batch_first));
    if (batch_first) {
        ctx_shape_of(ctx, 0, batch, steps, ways, hidden);
        ctx_shape_of(ctx, 1, batch, ways, hidden);
    } else {
        ctx_shape_of(ctx, 0, steps, ways, batch, hidden);
        ctx_shape_of(ctx, 1, ways, batch, hidden);
    }
    ctx_shape_like(ctx, 2, &ctx->out[1]);
    return ctx_require_rank(ctx, 0, 3);
}

static Dim head_count(OpContext *ctx, const char *name)
{
    int64_t count = ctx_int(ctx, name, 0);
    return ctx_require(ctx, count > 0) ? count : 1;
}

static Dim head_size(OpContext *ctx, uint32_t input, Dim heads)
{
    Dim packed = ctx_dim(ctx, input, 2);
    ctx_require(ctx, !dim_is_number(packed) || packed % heads == 0);
    return dim_floor_div(ctx->dims, packed, heads);
}

/* For a query, key and value of rank 3, with the heads side by side on the last axis. */
static void packed_heads(OpContext *ctx, Heads *heads, int64_t value_heads)
{
    heads->query_heads = head_count(ctx, "q_num_heads");
    heads->key_heads = head_count(ctx, "kv_num_heads");
    heads->value_heads = value_heads > 0 ? value_heads : heads->key_heads;
    heads->key_size = ctx_unify(ctx, head_size(ctx, 0, heads->query_heads), head_size(ctx, 1, heads->key_heads));
    heads->value_size = head_size(ctx, 2, heads->value_heads);
}

static bool common_sizes(OpContext *ctx, Heads *heads, int32_t rank)
{
    heads->batch = ctx_unify(ctx, ctx_dim(ctx, 0, 0), ctx_unify(ctx, ctx_dim(ctx, 1, 0), ctx_dim(ctx, 2, 0)));
    heads->queries = ctx_dim(ctx, 0, -2);
    heads->keys = ctx_unify(ctx, ctx_dim(ctx, 1, -2), ctx_dim(ctx, 2, -2));
    return ctx_require_rank(ctx, 0, rank) && ctx_require_rank(ctx, 1, rank) && ctx_require_rank(ctx, 2, rank);
}

bool geometry_attention(OpContext *ctx, Heads *heads)
{
    int32_t rank = ctx->in[0]->rank;
    if (rank == 3) {
        packed_heads(ctx, heads, 0);
    } else {
        heads->query_heads = ctx_dim(ctx, 0, 1);
        heads->key_heads = heads->value_heads = ctx_unify(ctx, ctx_dim(ctx, 1, 1), ctx_dim(ctx, 2, 1));
        heads->key_size = ctx_unify(ctx, ctx_dim(ctx, 0, 3), ctx_dim(ctx, 1, 3));
        heads->value_size = ctx_dim(ctx, 2, 3);
    }
    common_sizes(ctx, heads, rank);
    if (ctx_has(ctx, 4))
        heads->keys = dim_add(ctx->dims, heads->keys, ctx_dim(ctx, 4, 2));
    return ctx_require(ctx, rank == 3 || rank == 4);
}

bool shape_attention(OpContext *ctx)
{
    Heads h;
    if (!geometry_attention(ctx, &h))
        return false;
    if (ctx->in[0]->rank == 3)
        ctx_shape_of(ctx, 0, h.batch, h.queries, dim_mul(ctx->dims, h.query_heads, h.value_size));
    else
        ctx_shape_of(ctx, 0, h.batch, h.query_heads, h.queries, h.value_size);
    ctx_shape_of(ctx, 1, h.batch, h.key_heads, h.keys, h.key_size);
    Dim values = h.keys;
    if (ctx_has(ctx, 5)) /* as many, but a Concat of the same would call them otherwise */
        values = dim_add(ctx->dims, ctx_dim(ctx, 5, 2), ctx_dim(ctx, 2, ctx->in[0]->rank - 2));
    ctx_shape_of(ctx, 2, h.batch, h.key_heads, values, h.value_size);
    ctx_shape_of(ctx, 3, h.batch, h.query_heads, h.queries, h.keys);
    return true;
}

bool geometry_linear_attention(OpContext *ctx, Heads *heads)
{
    packed_heads(ctx, heads, ctx_int(ctx, "v_num_heads", 0));
    common_sizes(ctx, heads, 3);
    heads->queries = ctx_unify(ctx, heads->queries, heads->keys);
    return !ctx->failed;
}

bool shape_linear_attention(OpContext *ctx)
{
    Heads h;
    ctx->out[1].dtype = ctx->out[2].dtype = type_dtype(ctx->in[ctx_has(ctx, 3) ? 3 : 0]);
    if (!geometry_linear_attention(ctx, &h))
        return false;
    ctx_shape_of(ctx, 0, h.batch, h.queries, dim_mul(ctx->dims, MAX(h.query_heads, h.value_heads), h.value_size));
    ctx_shape_of(ctx, 1, h.batch, h.value_heads, h.key_size, h.value_size);
    ctx_shape_of(ctx, 2, h.batch, h.queries, h.value_heads, h.key_size, h.value_size);
    return true;
}

bool shape_causal_conv(OpContext *ctx)
{
    int64_t dilation = ctx_int(ctx, "dilation", 1);
    Dim history = dim_mul(ctx->dims, dim_sub(ctx->dims, ctx_dim(ctx, 1, 2), 1), dim_of(dilation));
    ctx_shape_of(ctx, 1, ctx_dim(ctx, 0, 0), ctx_unify(ctx, ctx_dim(ctx, 0, 1), ctx_dim(ctx, 1, 0)), history);
    ctx_unify(ctx, ctx_dim(ctx, 1, 1), 1);
    return dilation > 0 && ctx_require_rank(ctx, 0, 3) && ctx_require_rank(ctx, 1, 3) && shape_same(ctx);
}
