/* Operators over sequences of tokens: recurrent networks and attention. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

bool shape_recurrent(Site *site)
{
    bool batch_first = site_flag(site, "layout", 0);
    Dim steps = site_dim(site, 0, batch_first), batch = site_dim(site, 0, !batch_first);
    Dim ways = site_choice(site, "direction", CHOICES("forward", "reverse", "bidirectional")) == 2 ? 2 : 1;
    Dim hidden = site_unify(site, dim_of(site_int(site, "hidden_size", DIM_UNKNOWN)), site_dim(site, 2, 2));
    if (batch_first)
        site_shape_of(site, 0, batch, steps, ways, hidden);
    else
        site_shape_of(site, 0, steps, ways, batch, hidden);
    for (uint32_t i = 1; i < 3; i++)
        site_shape_of(site, i, batch_first ? batch : ways, batch_first ? ways : batch, hidden);
    return site_require_rank(site, 0, 3);
}

static Dim head_count(Site *site, const char *name)
{
    int64_t count = site_int(site, name, 0);
    return site_require(site, count > 0) ? count : 1;
}

static Dim head_size(Site *site, uint32_t input, Dim heads)
{
    Dim packed = site_dim(site, input, 2);
    site_require(site, !dim_is_number(packed) || packed % heads == 0);
    return dim_floor_div(site->dims, packed, heads);
}

/* For a query, key and value of rank 3, with the heads side by side on the last axis. */
static void packed_heads(Site *site, Heads *heads, int64_t value_heads)
{
    heads->query_heads = head_count(site, "q_num_heads");
    heads->key_heads = head_count(site, "kv_num_heads");
    heads->value_heads = value_heads > 0 ? value_heads : heads->key_heads;
    heads->key_size = site_unify(site, head_size(site, 0, heads->query_heads), head_size(site, 1, heads->key_heads));
    heads->value_size = head_size(site, 2, heads->value_heads);
}

static bool common_sizes(Site *site, Heads *heads, int32_t rank)
{
    heads->batch = site_unify(site, site_dim(site, 0, 0), site_unify(site, site_dim(site, 1, 0), site_dim(site, 2, 0)));
    heads->queries = site_dim(site, 0, -2);
    heads->keys = site_unify(site, site_dim(site, 1, -2), site_dim(site, 2, -2));
    return site_require_rank(site, 0, rank) && site_require_rank(site, 1, rank) && site_require_rank(site, 2, rank);
}

bool geometry_attention(Site *site, Heads *heads)
{
    int32_t rank = site->in[0]->rank;
    if (rank == 3) {
        packed_heads(site, heads, 0);
    } else {
        heads->query_heads = site_dim(site, 0, 1);
        heads->key_heads = heads->value_heads = site_unify(site, site_dim(site, 1, 1), site_dim(site, 2, 1));
        heads->key_size = site_unify(site, site_dim(site, 0, 3), site_dim(site, 1, 3));
        heads->value_size = site_dim(site, 2, 3);
    }
    common_sizes(site, heads, rank);
    if (site_has(site, 4))
        heads->keys = dim_add(site->dims, heads->keys, site_dim(site, 4, 2));
    return site_require(site, rank == 3 || rank == 4);
}

bool shape_attention(Site *site)
{
    Heads h;
    if (!geometry_attention(site, &h))
        return false;
    if (site->in[0]->rank == 3)
        site_shape_of(site, 0, h.batch, h.queries, dim_mul(site->dims, h.query_heads, h.value_size));
    else
        site_shape_of(site, 0, h.batch, h.query_heads, h.queries, h.value_size);
    site_shape_of(site, 1, h.batch, h.key_heads, h.keys, h.key_size);
    site_shape_of(site, 2, h.batch, h.key_heads, h.keys, h.value_size);
    site_shape_of(site, 3, h.batch, h.query_heads, h.queries, h.keys);
    return true;
}

bool geometry_linear_attention(Site *site, Heads *heads)
{
    packed_heads(site, heads, site_int(site, "v_num_heads", 0));
    common_sizes(site, heads, 3);
    heads->queries = site_unify(site, heads->queries, heads->keys);
    return !site->failed;
}

bool shape_linear_attention(Site *site)
{
    Heads h;
    site->out[1].dtype = site->out[2].dtype = type_dtype(site->in[site_has(site, 3) ? 3 : 0]);
    if (!geometry_linear_attention(site, &h))
        return false;
    site_shape_of(site, 0, h.batch, h.queries, dim_mul(site->dims, MAX(h.query_heads, h.value_heads), h.value_size));
    site_shape_of(site, 1, h.batch, h.value_heads, h.key_size, h.value_size);
    site_shape_of(site, 2, h.batch, h.queries, h.value_heads, h.key_size, h.value_size);
    return true;
}

bool shape_causal_conv(Site *site)
{
    int64_t dilation = site_int(site, "dilation", 1);
    Dim history = dim_mul(site->dims, dim_sub(site->dims, site_dim(site, 1, 2), 1), dim_of(dilation));
    site_shape_of(site, 1, site_dim(site, 0, 0), site_unify(site, site_dim(site, 0, 1), site_dim(site, 1, 0)), history);
    site_unify(site, site_dim(site, 1, 1), 1);
    return dilation > 0 && site_require_rank(site, 0, 3) && site_require_rank(site, 1, 3) && shape_same(site);
}
