/* Operators over sequences of tokens: recurrent networks and attention. */
#include "onnx/shape/geometry.h"
#include "onnx/shape/rules.h"

bool shape_recurrent(Call *call)
{
    bool batch_first = call_int(call, "layout", 0);
    Dim steps = call_dim(call, 0, batch_first), batch = call_dim(call, 0, !batch_first);
    Dim ways = call_choice(call, "direction", CHOICES("forward", "reverse", "bidirectional")) == 2 ? 2 : 1;
    Dim hidden = call_unify(call, dim_of(call_int(call, "hidden_size", DIM_UNKNOWN)), call_dim(call, 2, 2));
    if (batch_first)
        call_shape_of(call, 0, batch, steps, ways, hidden);
    else
        call_shape_of(call, 0, steps, ways, batch, hidden);
    for (uint32_t i = 1; i < 3; i++)
        call_shape_of(call, i, batch_first ? batch : ways, batch_first ? ways : batch, hidden);
    return call_require_rank(call, 0, 3);
}

static Dim head_count(Call *call, const char *name)
{
    int64_t count = call_int(call, name, 0);
    return call_require(call, count > 0) ? count : 1;
}

static Dim head_size(Call *call, uint32_t input, Dim heads)
{
    Dim packed = call_dim(call, input, 2);
    call_require(call, !dim_is_number(packed) || packed % heads == 0);
    return dim_floor_div(call->dims, packed, heads);
}

/* For a query, key and value of rank 3, with the heads side by side on the last axis. */
static void packed_heads(Call *call, Heads *heads, int64_t value_heads)
{
    heads->query_heads = head_count(call, "q_num_heads");
    heads->key_heads = head_count(call, "kv_num_heads");
    heads->value_heads = value_heads > 0 ? value_heads : heads->key_heads;
    heads->key_size = call_unify(call, head_size(call, 0, heads->query_heads), head_size(call, 1, heads->key_heads));
    heads->value_size = head_size(call, 2, heads->value_heads);
}

static bool common_sizes(Call *call, Heads *heads, int32_t rank)
{
    heads->batch = call_unify(call, call_dim(call, 0, 0), call_unify(call, call_dim(call, 1, 0), call_dim(call, 2, 0)));
    heads->queries = call_dim(call, 0, -2);
    heads->keys = call_unify(call, call_dim(call, 1, -2), call_dim(call, 2, -2));
    return call_require_rank(call, 0, rank) && call_require_rank(call, 1, rank) && call_require_rank(call, 2, rank);
}

bool geometry_attention(Call *call, Heads *heads)
{
    int32_t rank = call->in[0]->rank;
    if (rank == 3) {
        packed_heads(call, heads, 0);
    } else {
        heads->query_heads = call_dim(call, 0, 1);
        heads->key_heads = heads->value_heads = call_unify(call, call_dim(call, 1, 1), call_dim(call, 2, 1));
        heads->key_size = call_unify(call, call_dim(call, 0, 3), call_dim(call, 1, 3));
        heads->value_size = call_dim(call, 2, 3);
    }
    common_sizes(call, heads, rank);
    if (call_has(call, 4))
        heads->keys = dim_add(call->dims, heads->keys, call_dim(call, 4, 2));
    return call_require(call, rank == 3 || rank == 4);
}

bool shape_attention(Call *call)
{
    Heads h;
    if (!geometry_attention(call, &h))
        return false;
    if (call->in[0]->rank == 3)
        call_shape_of(call, 0, h.batch, h.queries, dim_mul(call->dims, h.query_heads, h.value_size));
    else
        call_shape_of(call, 0, h.batch, h.query_heads, h.queries, h.value_size);
    call_shape_of(call, 1, h.batch, h.key_heads, h.keys, h.key_size);
    call_shape_of(call, 2, h.batch, h.key_heads, h.keys, h.value_size);
    call_shape_of(call, 3, h.batch, h.query_heads, h.queries, h.keys);
    return true;
}

bool geometry_linear_attention(Call *call, Heads *heads)
{
    packed_heads(call, heads, call_int(call, "v_num_heads", 0));
    common_sizes(call, heads, 3);
    heads->queries = call_unify(call, heads->queries, heads->keys);
    return !call->failed;
}

bool shape_linear_attention(Call *call)
{
    Heads h;
    call->out[1].dtype = call->out[2].dtype = type_dtype(call->in[call_has(call, 3) ? 3 : 0]);
    if (!geometry_linear_attention(call, &h))
        return false;
    call_shape_of(call, 0, h.batch, h.queries, dim_mul(call->dims, MAX(h.query_heads, h.value_heads), h.value_size));
    call_shape_of(call, 1, h.batch, h.value_heads, h.key_size, h.value_size);
    call_shape_of(call, 2, h.batch, h.queries, h.value_heads, h.key_size, h.value_size);
    return true;
}

bool shape_causal_conv(Call *call)
{
    int64_t dilation = call_int(call, "dilation", 1);
    Dim history = dim_mul(call->dims, dim_sub(call->dims, call_dim(call, 1, 2), 1), dim_of(dilation));
    call_shape_of(call, 1, call_dim(call, 0, 0), call_unify(call, call_dim(call, 0, 1), call_dim(call, 1, 0)), history);
    call_unify(call, call_dim(call, 1, 1), 1);
    return dilation > 0 && call_require_rank(call, 0, 3) && call_require_rank(call, 1, 3) && shape_same(call);
}
