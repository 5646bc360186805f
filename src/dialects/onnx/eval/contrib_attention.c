/* The attention operators of ONNX Runtime, without a past. */
#include <math.h>

#include "dialects/onnx/eval/contrib.h"

enum { SCORE_BIAS = 5 }; /* the last input of either operator */

/* [batch, tokens, heads * size] */
typedef struct Tokens {
    double *reals;
    int64_t count, width;
} Tokens;

typedef struct Attention {
    OpContext *ctx;
    int64_t batch, heads;
    Tokens queries, keys, values;
    const Tensor *mask; /* or NULL */
    double mask_fill;
    bool is_causal;
} Attention;

static double *head_of(const Attention *attention, Tokens tokens, int64_t item, int64_t head, int64_t token)
{
    return tokens.reals + (item * tokens.count + token) * tokens.width + head * (tokens.width / attention->heads);
}

/* A mask holds the number of keys of each item, or a flag for each key, or one for each query and key. */
static bool mask_fits(const Attention *attention)
{
    const Tensor *mask = attention->mask;
    if (!mask)
        return true;
    if (mask->dtype != DTYPE_I32 || mask->rank < 1 || mask->rank > 3 || mask->dims[0] != attention->batch)
        return false;
    return (mask->rank < 2 || mask->dims[mask->rank - 1] == attention->keys.count) &&
           (mask->rank < 3 || mask->dims[1] == attention->queries.count);
}

static bool is_masked(const Attention *attention, int64_t item, int64_t query, int64_t key)
{
    const Tensor *mask = attention->mask;
    if (!mask)
        return false;
    if (mask->rank == 1)
        return key >= tensor_int(mask, (size_t)item);
    int64_t row = mask->rank == 2 ? item : item * attention->queries.count + query;
    return tensor_int(mask, (size_t)(row * attention->keys.count + key)) <= 0;
}

/* [batch or 1, heads or 1, queries, keys] */
static bool bias_fits(const Attention *attention, const Tensor *bias)
{
    return !bias || (bias->rank == 4 && (bias->dims[0] == 1 || bias->dims[0] == attention->batch) &&
                     (bias->dims[1] == 1 || bias->dims[1] == attention->heads) &&
                     bias->dims[2] == attention->queries.count && bias->dims[3] == attention->keys.count);
}

static double added_to_score(const Attention *attention, int64_t item, int64_t head, int64_t query, int64_t key)
{
    if (attention->is_causal && key > query)
        return -INFINITY;
    double added = is_masked(attention, item, query, key) ? attention->mask_fill : 0;
    const Tensor *bias = attention->ctx->tensors[SCORE_BIAS];
    if (!bias)
        return added;
    int64_t matrix = item % bias->dims[0] * bias->dims[1] + head % bias->dims[1];
    return added + tensor_float(bias, (size_t)((matrix * bias->dims[2] + query) * bias->dims[3] + key));
}

static bool is_computable(const Attention *attention)
{
    OpContext *ctx = attention->ctx;
    Tokens queries = attention->queries, keys = attention->keys, values = attention->values;
    if (attention->heads < 1 || queries.width != keys.width || keys.count != values.count || keys.count < 1 ||
        queries.width % attention->heads || values.width % attention->heads)
        return false;
    double steps = (double)attention->batch * (double)queries.count * (double)keys.count;
    return mask_fits(attention) && bias_fits(attention, ctx->tensors[SCORE_BIAS]) &&
           (!attention->is_causal || queries.count == keys.count) && eval_all_finite(ctx) &&
           eval_afford(ctx, steps * (double)(keys.width + values.width));
}

static bool attend(OpContext *ctx, Tokens queries, Tokens keys, Tokens values, const Tensor *mask)
{
    Attention attention = {ctx,
                           ctx->tensors[0]->dims[0],
                           ctx_int(ctx, "num_heads", 0),
                           queries,
                           keys,
                           values,
                           mask,
                           ctx_real(ctx, "mask_filter_value", -10000),
                           ctx_flag(ctx, "unidirectional", false)};
    if (!is_computable(&attention))
        return false;
    ctx->out[0] = *ctx->in[0];
    ctx_shape_of(ctx, 0, attention.batch, queries.count, values.width);
    if (!eval_allocate(ctx, 0))
        return false;
    int64_t key_size = keys.width / attention.heads, value_size = values.width / attention.heads;
    double scale = ctx_real(ctx, "scale", 0), *scores = eval_zeros(ctx, keys.count);
    if (scale == 0)
        scale = 1 / sqrt((double)key_size);
    Tokens result = {eval_zeros(ctx, (int64_t)ctx->results[0]->count), queries.count, values.width};
    for (int64_t row = 0; row < attention.batch * attention.heads * queries.count; row++) {
        int64_t query = row % queries.count, head = row / queries.count % attention.heads;
        int64_t item = row / queries.count / attention.heads;
        const double *asked = head_of(&attention, queries, item, head, query);
        for (int64_t key = 0; key < keys.count; key++)
            scores[key] = eval_dot(asked, head_of(&attention, keys, item, head, key), key_size) * scale +
                          added_to_score(&attention, item, head, query, key);
        eval_softmax_lane(FN_SOFTMAX, DTYPE_F64, scores, keys.count, 1);
        double *sums = head_of(&attention, result, item, head, query);
        for (int64_t key = 0; key < keys.count; key++) {
            const double *value = head_of(&attention, values, item, head, key);
            for (int64_t i = 0; i < value_size; i++)
                sums[i] += scores[key] * value[i];
        }
    }
    return eval_store(ctx, 0, result.reals);
}

/* The inputs are queries, keys, values, one bias for all three, a mask, and a bias for the scores. */
bool eval_multi_head_attention(OpContext *ctx)
{
    Tokens parts[3];
    int64_t width = 0;
    for (uint32_t i = 0; i < COUNT_OF(parts); i++) {
        const Tensor *part = ctx->tensors[i];
        if (part->rank != 3 || part->dims[0] != ctx->tensors[0]->dims[0])
            return false;
        parts[i] = (Tokens){eval_reals(ctx, i), part->dims[1], part->dims[2]};
        width += part->dims[2];
    }
    const double *biases = eval_reals_exactly(ctx, 3, width);
    for (uint32_t i = 0; i < COUNT_OF(parts); biases += parts[i++].width)
        for (size_t j = 0; j < ctx->tensors[i]->count; j++)
            parts[i].reals[j] += biases[j % (size_t)parts[i].width];
    return ctx->input_count <= SCORE_BIAS + 1 && attend(ctx, parts[0], parts[1], parts[2], ctx->tensors[4]);
}

/* The inputs are x, the weights and the biases of its three projections, a mask, a past, and a bias for the scores. */
bool eval_packed_attention(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *weight = ctx->tensors[1];
    if (x->rank != 3 || weight->rank != 2 || weight->dims[0] != x->dims[2] || ctx->tensors[4] ||
        ctx->input_count > SCORE_BIAS + 1 || ctx_flag(ctx, "do_rotary", false) ||
        !eval_afford(ctx, (double)x->count * (double)weight->dims[1]))
        return false;
    int64_t rows = x->dims[0] * x->dims[1], depth = x->dims[2], total = weight->dims[1], start = 0;
    Ints widths = ctx_attr_ints(ctx, "qkv_hidden_sizes");
    const double *inputs = eval_reals(ctx, 0), *weights = eval_reals(ctx, 1);
    const double *biases = eval_reals_exactly(ctx, 2, total);
    Tokens parts[3];
    if (widths.given && widths.count != COUNT_OF(parts))
        return false;
    for (uint32_t part = 0; part < COUNT_OF(parts); part++) {
        int64_t width = widths.given ? widths.items[part] : total / 3;
        if (width < 1 || width > total - start)
            return false;
        parts[part] = (Tokens){eval_zeros(ctx, rows * width), x->dims[1], width};
        for (int64_t row = 0; row < rows; row++) {
            double *sums = memcpy(parts[part].reals + row * width, biases + start, (size_t)width * sizeof *sums);
            for (int64_t i = 0; i < depth; i++)
                for (int64_t j = 0; j < width; j++)
                    sums[j] += inputs[row * depth + i] * weights[i * total + start + j];
        }
        start += width;
    }
    return start == total && attend(ctx, parts[0], parts[1], parts[2], ctx->tensors[3]);
}
