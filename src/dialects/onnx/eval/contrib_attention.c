/* The attention operators of ONNX Runtime. Each brings its inputs into one form, which `attend` computes. */
#include <math.h>

#include "dialects/onnx/eval/contrib.h"
#include "dialects/onnx/shape/contrib.h"

/* [batch, heads, count, size] */
typedef struct Tokens {
    double *reals;
    int64_t batch, heads, count, size;
} Tokens;

typedef struct Attention {
    OpContext *ctx;
    Tokens queries, keys, values;
    int64_t *pasts;            /* for each item of the batch, how many keys precede the new ones */
    int64_t new_keys;          /* any keys after these are spare room */
    int64_t total;             /* the keys that the mask and the bias cover */
    const Tensor *mask, *bias; /* or NULL */
    const double *sinks;       /* for each head, a score without a value; or NULL */
    double mask_fill, cap;     /* a cap of 0 is none */
    int64_t window;            /* how many keys a causal query sees at most, if it is positive */
    bool is_causal;
} Attention;

/* Tokens */

static double *token_at(Tokens tokens, int64_t item, int64_t head, int64_t token)
{
    return tokens.reals + ((item * tokens.heads + head) * tokens.count + token) * tokens.size;
}

static Tokens new_tokens(OpContext *ctx, int64_t batch, int64_t heads, int64_t count, int64_t size)
{
    return (Tokens){eval_zeros(ctx, batch * heads * count * size), batch, heads, count, size};
}

/* Takes `width` columns, from `start` on, of `rows`, which has one head. */
static Tokens split_heads(OpContext *ctx, Tokens rows, int64_t start, int64_t width, int64_t heads)
{
    if (!ctx_require(ctx, heads > 0 && width > 0 && width <= rows.size - start && width % heads == 0))
        return (Tokens){0};
    Tokens split = new_tokens(ctx, rows.batch, heads, rows.count, width / heads);
    for (int64_t item = 0; item < rows.batch; item++)
        for (int64_t head = 0; head < heads; head++)
            for (int64_t token = 0; token < rows.count; token++)
                memcpy(token_at(split, item, head, token), token_at(rows, item, 0, token) + start + head * split.size,
                       (size_t)split.size * sizeof(double));
    return split;
}

/* [batch, count, heads * size] */
static const double *join_heads(OpContext *ctx, Tokens tokens)
{
    Tokens rows = new_tokens(ctx, tokens.batch, 1, tokens.count, tokens.heads * tokens.size);
    for (int64_t item = 0; item < tokens.batch; item++)
        for (int64_t head = 0; head < tokens.heads; head++)
            for (int64_t token = 0; token < tokens.count; token++)
                memcpy(token_at(rows, item, 0, token) + head * tokens.size, token_at(tokens, item, head, token),
                       (size_t)tokens.size * sizeof(double));
    return rows.reals;
}

/* An input of rank 3 as one head, or one of rank 4 as it is. Only the latter, a past, may be without tokens. */
static Tokens tokens_of(OpContext *ctx, uint32_t input, uint32_t rank)
{
    const Tensor *x = ctx->tensors[input];
    if (!x || x->rank != rank) {
        ctx->failed = true;
        return (Tokens){0};
    }
    ctx_require(ctx, x->count > 0 || (rank == 4 && x->dims[2] == 0));
    return (Tokens){eval_reals(ctx, input), x->dims[0], rank == 4 ? x->dims[1] : 1, x->dims[rank - 2],
                    x->dims[rank - 1]};
}

static Tokens heads_of(OpContext *ctx, uint32_t input, int64_t heads)
{
    Tokens rows = tokens_of(ctx, input, 3);
    return split_heads(ctx, rows, 0, rows.size, heads);
}

/* Room for `count` tokens, which starts for each item with its share of the past, and then the new ones. */
static Tokens after_past(const Attention *attention, Tokens past, Tokens fresh, int64_t count)
{
    OpContext *ctx = attention->ctx;
    if (!ctx_require(ctx, !past.reals ||
                              (past.batch == fresh.batch && past.heads == fresh.heads && past.size == fresh.size)))
        return (Tokens){0};
    Tokens all = new_tokens(ctx, fresh.batch, fresh.heads, count, fresh.size);
    size_t bytes = (size_t)fresh.size * sizeof(double);
    for (int64_t item = 0; item < fresh.batch; item++) {
        int64_t kept = attention->pasts[item];
        if (!ctx_require(ctx, kept >= 0 && kept <= past.count && kept + fresh.count <= count))
            break;
        for (int64_t head = 0; head < fresh.heads; head++) {
            if (past.reals)
                memcpy(token_at(all, item, head, 0), token_at(past, item, head, 0), (size_t)kept * bytes);
            memcpy(token_at(all, item, head, kept), token_at(fresh, item, head, 0), (size_t)fresh.count * bytes);
        }
    }
    return all;
}

static bool store_output(OpContext *ctx, uint32_t output, const double *reals, int32_t rank, const Dim *dims)
{
    if (output >= ctx->output_count)
        return true;
    ctx_shape(ctx, output, rank, dims);
    return eval_allocate(ctx, output) && eval_store(ctx, output, reals);
}

static bool store_tokens(OpContext *ctx, uint32_t output, Tokens tokens)
{
    return store_output(ctx, output, tokens.reals, 4, (Dim[]){tokens.batch, tokens.heads, tokens.count, tokens.size});
}

static bool store_rows(OpContext *ctx, Tokens tokens)
{
    return store_output(ctx, 0, join_heads(ctx, tokens), 3,
                        (Dim[]){tokens.batch, tokens.count, tokens.heads * tokens.size});
}

/* Scores */

/* A mask holds the number of keys of each item, or a flag for each key, or one for each query and key. */
static bool mask_fits(const Attention *attention)
{
    const Tensor *mask = attention->mask;
    if (!mask)
        return true;
    if (mask->dtype != DTYPE_I32 || mask->rank < 1 || mask->rank > 3 || mask->dims[0] != attention->queries.batch)
        return false;
    return (mask->rank < 2 || mask->dims[mask->rank - 1] == attention->total) &&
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
    return tensor_int(mask, (size_t)(row * attention->total + key)) <= 0;
}

/* [batch or 1, heads or 1, queries, keys] */
static bool bias_fits(const Attention *attention)
{
    const Tensor *bias = attention->bias;
    Tokens queries = attention->queries;
    return !bias || (bias->rank == 4 && (bias->dims[0] == 1 || bias->dims[0] == queries.batch) &&
                     (bias->dims[1] == 1 || bias->dims[1] == queries.heads) && bias->dims[2] == queries.count &&
                     bias->dims[3] == attention->total);
}

static double added_to_score(const Attention *attention, int64_t item, int64_t head, int64_t query, int64_t key)
{
    int64_t own = attention->pasts[item] + query;
    if (attention->is_causal && (key > own || (attention->window > 0 && own - key >= attention->window)))
        return -INFINITY;
    double added = is_masked(attention, item, query, key) ? attention->mask_fill : 0;
    const Tensor *bias = attention->bias;
    if (!bias)
        return added;
    int64_t matrix = item % bias->dims[0] * bias->dims[1] + head % bias->dims[1];
    return added + tensor_float(bias, (size_t)((matrix * bias->dims[2] + query) * bias->dims[3] + key));
}

/* The bias may hide a key with -infinity. What becomes of other infinities depends on how the formula is arranged. */
static bool is_finite_besides_bias(const Attention *attention)
{
    const OpContext *ctx = attention->ctx;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        const Tensor *x = ctx->tensors[i];
        for (size_t j = 0; x && dtype_is_float(x->dtype) && j < x->count; j++)
            if (!isfinite(tensor_float(x, j)) && !(x == attention->bias && tensor_float(x, j) < 0))
                return false;
    }
    return true;
}

static bool is_computable(const Attention *attention)
{
    Tokens queries = attention->queries, keys = attention->keys, values = attention->values;
    if (attention->ctx->failed || keys.count < 1 || keys.heads < 1 || queries.size != keys.size ||
        keys.count != values.count || keys.heads != values.heads || queries.heads % keys.heads)
        return false;
    double scores = (double)queries.batch * (double)queries.heads * (double)queries.count * (double)keys.count;
    return mask_fits(attention) && bias_fits(attention) &&
           (!attention->is_causal || queries.count == attention->new_keys) && is_finite_besides_bias(attention) &&
           eval_afford(attention->ctx, scores * (double)(keys.size + values.size));
}

/* The weight of each key for one query. A large bias absorbs a score, as it does in the runtime's f32. */
static void weigh_keys(const Attention *attention, int64_t item, int64_t head, int64_t query, double *scores)
{
    OpContext *ctx = attention->ctx;
    Tokens queries = attention->queries, keys = attention->keys;
    int64_t count = attention->pasts[item] + attention->new_keys, key_head = head / (queries.heads / keys.heads);
    double scale = ctx_real(ctx, "scale", 0);
    if (scale == 0)
        scale = 1 / sqrt((double)keys.size);
    for (int64_t key = 0; key < count; key++) {
        double score =
            eval_dot(token_at(queries, item, head, query), token_at(keys, item, key_head, key), keys.size) * scale;
        if (attention->cap > 0)
            score = attention->cap * tanh(score / attention->cap);
        scores[key] = dtype_round(DTYPE_F32, score + added_to_score(attention, item, head, query, key));
    }
    if (attention->sinks)
        scores[count++] = attention->sinks[head];
    eval_softmax_lane(FN_SOFTMAX, DTYPE_F64, scores, count, 1);
    ctx_require(ctx, !isnan(scores[0])); /* the runtime's kernels differ on a query that sees no key */
}

static bool attend(const Attention *attention)
{
    OpContext *ctx = attention->ctx;
    Tokens queries = attention->queries, values = attention->values;
    if (!is_computable(attention))
        return false;
    Tokens result = new_tokens(ctx, queries.batch, queries.heads, queries.count, values.size);
    double *weights = eval_zeros(ctx, values.count + 1);
    for (int64_t row = 0; row < queries.batch * queries.heads * queries.count; row++) {
        int64_t query = row % queries.count, head = row / queries.count % queries.heads;
        int64_t item = row / queries.count / queries.heads;
        weigh_keys(attention, item, head, query, weights);
        double *sums = token_at(result, item, head, query);
        for (int64_t key = 0; key < attention->pasts[item] + attention->new_keys; key++) {
            const double *value = token_at(values, item, head / (queries.heads / values.heads), key);
            for (int64_t i = 0; i < values.size; i++)
                sums[i] += weights[key] * value[i];
        }
    }
    return store_rows(ctx, result);
}

/* Attention and MultiHeadAttention */

enum { SCORE_BIAS = 5 }; /* an input of both */

static bool same_batch(OpContext *ctx, const Tokens parts[3])
{
    return ctx_require(ctx, parts[0].batch == parts[1].batch && parts[0].batch == parts[2].batch);
}

/* `parts` are the queries, keys and values, and `past` the keys and values before them. */
static bool attend_after(Attention *attention, const Tokens parts[3], const Tokens past[2])
{
    OpContext *ctx = attention->ctx;
    if (!same_batch(ctx, parts) || past[0].count != past[1].count)
        return false;
    attention->pasts = arena_new(ctx->scratch, int64_t, (size_t)parts[0].batch);
    for (int64_t item = 0; item < parts[0].batch; item++)
        attention->pasts[item] = past[0].count;
    attention->new_keys = parts[1].count;
    attention->total = past[0].count + parts[1].count;
    attention->queries = parts[0];
    attention->keys = after_past(attention, past[0], parts[1], attention->total);
    attention->values = after_past(attention, past[1], parts[2], past[1].count + parts[2].count);
    attention->bias = ctx->tensors[SCORE_BIAS];
    attention->mask_fill = ctx_real(ctx, "mask_filter_value", -10000);
    attention->is_causal = ctx_flag(ctx, "unidirectional", false);
    return attend(attention);
}

static void add_bias(Tokens tokens, const double *biases)
{
    for (int64_t i = 0; i < tokens.batch * tokens.heads * tokens.count * tokens.size; i++)
        tokens.reals[i] += biases[i / (tokens.count * tokens.size) % tokens.heads * tokens.size + i % tokens.size];
}

/* The inputs are queries, keys, values, one bias for all three, a mask, a bias for the scores, and the past. Keys and
 * values that already have their heads apart get no bias, and have neither a past nor a present. */
bool eval_multi_head_attention(OpContext *ctx)
{
    int64_t heads = ctx_int(ctx, "num_heads", 0), width = 0;
    bool is_split = ctx->tensors[1]->rank == 4, has_past = ctx->tensors[MULTI_HEAD_PAST];
    Tokens parts[3], past[2] = {0};
    for (uint32_t i = 0; i < 3; i++) {
        parts[i] = i && is_split ? tokens_of(ctx, i, 4) : heads_of(ctx, i, heads);
        if (!ctx_require(ctx, parts[i].heads == heads && ctx->tensors[i]->count))
            return false;
        width += heads * parts[i].size;
    }
    const double *biases = eval_reals_exactly(ctx, 3, width);
    for (uint32_t i = 0; i < (is_split ? 1U : 3U); biases += heads * parts[i++].size)
        add_bias(parts[i], biases);
    for (uint32_t i = 0; i < 2 && (has_past || ctx->tensors[MULTI_HEAD_PAST + 1]); i++)
        past[i] = tokens_of(ctx, MULTI_HEAD_PAST + i, 4);
    if (ctx->input_count > MULTI_HEAD_PAST_LENGTH || (is_split && (has_past || ctx->output_count > 1)) ||
        (has_past && ctx->output_count < 3))
        return false;
    Attention attention = {ctx, .mask = ctx->tensors[4]};
    return attend_after(&attention, parts, past) && store_tokens(ctx, 1, attention.keys) &&
           store_tokens(ctx, 2, attention.values);
}

static Tokens project(OpContext *ctx)
{
    Tokens x = tokens_of(ctx, 0, 3);
    const Tensor *weight = ctx->tensors[1];
    if (!ctx_require(ctx, weight->rank == 2 && weight->dims[0] == x.size) ||
        !eval_afford(ctx, (double)ctx->tensors[0]->count * (double)weight->dims[1]))
        return (Tokens){0};
    Tokens rows = new_tokens(ctx, x.batch, 1, x.count, weight->dims[1]);
    const double *weights = eval_reals(ctx, 1);
    for (int64_t row = 0; row < x.batch * x.count; row++)
        for (int64_t i = 0; i < x.size; i++)
            for (int64_t j = 0; j < rows.size; j++)
                rows.reals[row * rows.size + j] += x.reals[row * x.size + i] * weights[i * rows.size + j];
    add_bias(rows, eval_reals_exactly(ctx, 2, rows.size));
    return rows;
}

/* The inputs are x, the weights and the biases of its three projections, a mask, a past, and a bias for the scores. */
bool eval_projecting_attention(OpContext *ctx)
{
    Ints widths = ctx_attr_ints(ctx, "qkv_hidden_sizes");
    if (ctx->tensors[ATTENTION_PAST] || ctx->input_count > SCORE_BIAS + 1 || ctx_flag(ctx, "do_rotary", false) ||
        (widths.given && widths.count != 3))
        return false;
    Tokens rows = project(ctx), parts[3];
    int64_t start = 0;
    for (int32_t i = 0; i < 3; i++) {
        parts[i] = split_heads(ctx, rows, start, ints_item(widths, i, rows.size / 3), ctx_int(ctx, "num_heads", 0));
        start += parts[i].heads * parts[i].size;
    }
    Attention attention = {ctx, .mask = ctx->tensors[3]};
    return start == rows.size && attend_after(&attention, parts, (Tokens[2]){0});
}

/* Rotary embeddings */

/* Turns the first pairs of each head. The cosines, and in the next input the sines, have a row for each position. */
static void rotate(OpContext *ctx, Tokens tokens, const int64_t *positions, uint32_t table, bool is_interleaved)
{
    const Tensor *cosines = ctx->tensors[table], *sines = ctx->tensors[table + 1];
    if (!cosines || !sines || cosines->rank != 2 || sines->rank != 2 || cosines->dims[0] != sines->dims[0] ||
        cosines->dims[1] != sines->dims[1] || cosines->dims[1] > tokens.size / 2) {
        ctx->failed = true;
        return;
    }
    int64_t pairs = cosines->dims[1];
    for (int64_t row = 0; row < tokens.batch * tokens.heads * tokens.count; row++) {
        int64_t position = positions[row / (tokens.heads * tokens.count) * tokens.count + row % tokens.count];
        if (!ctx_require(ctx, position >= 0 && position < cosines->dims[0]))
            return;
        for (int64_t i = 0; i < pairs; i++) {
            double *first = tokens.reals + row * tokens.size + (is_interleaved ? 2 * i : i);
            double *second = first + (is_interleaved ? 1 : pairs), a = *first, b = *second;
            double cosine = tensor_float(cosines, (size_t)(position * pairs + i));
            double sine = tensor_float(sines, (size_t)(position * pairs + i));
            *first = a * cosine - b * sine;
            *second = b * cosine + a * sine;
        }
    }
}

/* One for each item and token. The input holds them all, or just where every item starts. */
static const int64_t *given_positions(OpContext *ctx, uint32_t input, Tokens tokens, bool is_start)
{
    const Tensor *given = ctx->tensors[input];
    const int64_t *numbers = eval_ints(ctx, input);
    if (!is_start) {
        ctx_require(ctx, given->rank == 2 && given->dims[0] == tokens.batch && given->dims[1] == tokens.count);
        return numbers;
    }
    int64_t *positions = arena_new(ctx->scratch, int64_t, (size_t)(tokens.batch * tokens.count));
    for (int64_t i = 0; i < tokens.batch * tokens.count && ctx_require(ctx, given->count && *numbers < INT32_MAX); i++)
        positions[i] = *numbers + i % tokens.count;
    return positions;
}

/* The inputs are x, the positions, and the tables. Unless the node says how much of a head turns, all of it does, and
 * the tables tell its size. */
bool eval_runtime_rotary(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *ids = ctx->tensors[1];
    int64_t turned = 2 * eval_last_dim(ctx->tensors[2]), stated = ctx_int(ctx, "rotary_embedding_dim", 0);
    int64_t heads = ctx_int(ctx, "num_heads", 0);
    if (!x->count || !turned || (stated && stated != turned) || ctx_real(ctx, "scale", 1) != 1 ||
        ctx_flag(ctx, "is_packed_batching", false) || ids->dtype != DTYPE_I64)
        return false;
    if (!stated && !heads)
        heads = x->rank == 4 ? x->dims[1] : eval_last_dim(x) / turned;
    Tokens tokens = x->rank == 4 ? tokens_of(ctx, 0, 4) : heads_of(ctx, 0, heads);
    const int64_t *positions = given_positions(ctx, 1, tokens, ids->rank < 2 && ids->count == 1);
    if (!ctx_require(ctx, tokens.heads == heads && (stated || tokens.size == turned)))
        return false;
    rotate(ctx, tokens, positions, 2, ctx_flag(ctx, "interleaved", false));
    return x->rank == 4 ? store_tokens(ctx, 0, tokens) : store_rows(ctx, tokens);
}

/* GroupQueryAttention */

enum { GROUP_LENGTHS = 5, GROUP_TABLES = 7, GROUP_POSITIONS = 9, GROUP_BIAS = 10, GROUP_SINKS = 11 };

static const Tensor *late_input(const OpContext *ctx, uint32_t input)
{
    return input < ctx->input_count ? ctx->tensors[input] : NULL;
}

static bool read_grouped_parts(OpContext *ctx, Tokens parts[3])
{
    int64_t key_heads = ctx_int(ctx, "kv_num_heads", 0), heads[] = {ctx_int(ctx, "num_heads", 0), key_heads, key_heads};
    if (ctx->tensors[1] || ctx->tensors[2]) {
        for (uint32_t i = 0; i < 3; i++)
            parts[i] = heads_of(ctx, i, heads[i]);
    } else {
        Tokens rows = tokens_of(ctx, 0, 3);
        int64_t size = rows.size / (heads[0] + 2 * key_heads), start = 0;
        for (uint32_t i = 0; i < 3; start += heads[i++] * size)
            parts[i] = split_heads(ctx, rows, start, heads[i] * size, heads[i]);
        ctx_require(ctx, start == rows.size);
    }
    return same_batch(ctx, parts) && parts[0].count == parts[1].count && parts[0].count == parts[2].count &&
           parts[0].size == parts[2].size && parts[0].size % 8 == 0;
}

/* Each item gives the place of its last key. The results for a padded prompt are not all defined, and the runtime
 * takes several tokens after a past only for one item. */
static bool read_lengths(Attention *attention, int64_t batch)
{
    OpContext *ctx = attention->ctx;
    const Tensor *lasts = ctx->tensors[GROUP_LENGTHS], *total = ctx->tensors[GROUP_QUERY_TOTAL];
    if (!lasts || !total || lasts->dtype != DTYPE_I32 || total->dtype != DTYPE_I32 || total->count != 1 ||
        lasts->count != (size_t)batch)
        return false;
    attention->total = tensor_int(total, 0);
    attention->pasts = eval_ints(ctx, GROUP_LENGTHS);
    for (int64_t item = 0; item < batch; item++) {
        ctx_require(ctx, attention->pasts[item] < attention->total);
        attention->pasts[item] += 1 - attention->new_keys;
    }
    return !ctx->failed && (batch == 1 || attention->new_keys == 1 || attention->new_keys == attention->total);
}

static void rotate_grouped(const Attention *attention, const Tokens parts[3])
{
    OpContext *ctx = attention->ctx;
    Tokens queries = parts[0];
    int64_t *counted = arena_new(ctx->scratch, int64_t, (size_t)(queries.batch * queries.count));
    for (int64_t i = 0; i < queries.batch * queries.count; i++)
        counted[i] = attention->pasts[i / queries.count] + i % queries.count;
    const int64_t *positions = counted;
    if (late_input(ctx, GROUP_POSITIONS))
        positions = given_positions(ctx, GROUP_POSITIONS, queries, attention->total == queries.count);
    for (uint32_t i = 0; i < 2 && !ctx->failed; i++)
        rotate(ctx, parts[i], positions, GROUP_TABLES, ctx_flag(ctx, "rotary_interleaved", false));
}

static const double *read_sinks(OpContext *ctx, int64_t heads)
{
    if (late_input(ctx, GROUP_SINKS))
        return eval_reals_exactly(ctx, GROUP_SINKS, heads);
    if (ctx_int(ctx, "smooth_softmax", 0) == 1)
        return eval_zeros(ctx, heads);
    return NULL;
}

/* Without a quantised or sliding cache, and without norms of its own. */
bool eval_group_query_attention(OpContext *ctx)
{
    Tokens parts[3], past[2] = {0};
    if (ctx->input_count > GROUP_SINKS + 1 || ctx_int(ctx, "kv_cache_bit_width", 0) ||
        ctx_flag(ctx, "sliding_window_cache", false) || !read_grouped_parts(ctx, parts))
        return false;
    Attention attention = {ctx,
                           .queries = parts[0],
                           .new_keys = parts[0].count,
                           .bias = late_input(ctx, GROUP_BIAS),
                           .sinks = read_sinks(ctx, parts[0].heads),
                           .cap = ctx_real(ctx, "softcap", 0),
                           .window = ctx_int(ctx, "local_window_size", -1),
                           .is_causal = ctx_flag(ctx, "causal", true)};
    for (uint32_t i = 0; i < 2 && (ctx->tensors[GROUP_QUERY_PAST] || ctx->tensors[GROUP_QUERY_PAST + 1]); i++)
        past[i] = tokens_of(ctx, GROUP_QUERY_PAST + i, 4);
    if (!attention.window || !read_lengths(&attention, parts[0].batch) || past[0].count != past[1].count ||
        attention.total > past[0].count + attention.new_keys)
        return false;
    if (ctx_flag(ctx, "do_rotary", false))
        rotate_grouped(&attention, parts);
    attention.keys = after_past(&attention, past[0], parts[1], MAX(attention.total, past[0].count));
    attention.values = after_past(&attention, past[1], parts[2], attention.keys.count);
    return attend(&attention) && store_tokens(ctx, 1, attention.keys) && store_tokens(ctx, 2, attention.values);
}
