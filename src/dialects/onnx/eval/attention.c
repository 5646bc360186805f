/* Attention, in its quadratic and its linear form, and rotary embeddings. */
#include <math.h>

#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/walk.h"
#include "dialects/onnx/shape/geometry.h"

/* A tensor of vectors: [batch, heads, tokens, size] at rank 4, and [batch, tokens, heads * size] at rank 3. */
typedef struct Vectors {
    double *reals;
    int64_t heads, tokens, size;
    bool packed;
} Vectors;

static double *vector_at(const Vectors *v, int64_t item, int64_t head, int64_t token)
{
    if (v->packed)
        return v->reals + ((item * v->tokens + token) * v->heads + head) * v->size;
    return v->reals + ((item * v->heads + head) * v->tokens + token) * v->size;
}

static Vectors vectors_of(OpContext *ctx, uint32_t input, int64_t heads, int64_t size)
{
    return (Vectors){eval_reals(ctx, input), heads, ctx_dim(ctx, input, -2), size, ctx->tensors[input]->rank == 3};
}

static Vectors new_vectors(OpContext *ctx, int64_t batch, int64_t heads, int64_t tokens, int64_t size, bool packed)
{
    return (Vectors){eval_zeros(ctx, batch * heads * tokens * size), heads, tokens, size, packed};
}

/* The keys or the values, after those of the past. */
static Vectors with_past(OpContext *ctx, const Heads *h, uint32_t input, int64_t size)
{
    Vectors now = vectors_of(ctx, input, h->key_heads, size),
            all = new_vectors(ctx, h->batch, h->key_heads, h->keys, size, false);
    int64_t before = h->keys - now.tokens;
    Vectors past = {eval_reals_exactly(ctx, input + 3, h->batch * h->key_heads * before * size), h->key_heads, before,
                    size, false};
    for (int64_t row = 0; row < h->batch * h->key_heads * h->keys; row++) {
        int64_t token = row % h->keys, head = row / h->keys % h->key_heads, item = row / h->keys / h->key_heads;
        const double *vector;
        if (token < before)
            vector = vector_at(&past, item, head, token);
        else
            vector = vector_at(&now, item, head, token - before);
        memcpy(all.reals + row * size, vector, (size_t)size * sizeof(double));
    }
    return all;
}

static double mask_bias(DType dtype, double entry)
{
    if (dtype != DTYPE_BOOL)
        return entry;
    return entry == 1 ? 0 : -INFINITY;
}

/* The mask as numbers to add, one for each score. One that is too short hides the keys that it lacks. */
static double *mask_biases(OpContext *ctx, const Heads *h)
{
    const Tensor *mask = ctx->tensors[3];
    int64_t rows = h->batch * h->query_heads * h->queries;
    double *biases = eval_zeros(ctx, rows * h->keys), *given = eval_reals(ctx, 3);
    if (!mask)
        return biases;
    int64_t width = eval_last_dim(mask);
    Walk walk;
    Tensor all_rows = {.rank = 3, .dims = (int64_t[]){h->batch, h->query_heads, h->queries}};
    if (!ctx_require(ctx, width == h->keys || (width > 1 && width < h->keys)) ||
        !ctx_require(
            ctx, walk_broadcast(&walk, 2,
                                (const Tensor *[]){&all_rows, &(Tensor){.rank = mask->rank - 1, .dims = mask->dims}})))
        return biases;
    while (walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length * h->keys; i++) {
            int64_t key = i % h->keys;
            double bias = -INFINITY;
            if (key < width)
                bias = mask_bias(mask->dtype, given[(walk.at[1] + i / h->keys * walk.step[1]) * width + key]);
            biases[walk.at[0] * h->keys + i] = bias;
        }
    }
    return biases;
}

/* Hides the keys that lie in the future, outside the window, or in the padding. */
static void hide_keys(OpContext *ctx, const Heads *h, double *biases)
{
    int64_t left = ctx_int(ctx, "left_window_size", -1), right = ctx_int(ctx, "right_window_size", -1);
    const double *lengths = eval_reals_or(ctx, 6, h->batch, (double)h->keys);
    if (ctx_flag(ctx, "is_causal", 0))
        right = 0;
    ctx_require(ctx, !ctx->tensors[6] || !ctx->tensors[4]);
    /* After a past, ONNX Runtime lets a single query see all new keys. */
    ctx_require(ctx, right < 0 || !ctx->tensors[4] || h->queries > 1 || ctx_dim(ctx, 1, -2) == 1);
    for (int64_t i = 0; i < h->batch * h->query_heads * h->queries * h->keys && !ctx->failed; i++) {
        int64_t key = i % h->keys, query = i / h->keys % h->queries;
        int64_t length = (int64_t)lengths[i / h->keys / h->queries / h->query_heads];
        int64_t ahead = key - query - (ctx->tensors[6] ? length - h->queries : h->keys - ctx_dim(ctx, 1, -2));
        if (key >= length || (right >= 0 && ahead > right) || (left >= 0 && -ahead > left))
            biases[i] = -INFINITY;
    }
}

typedef struct Scoring {
    double scale, cap;
    int64_t stage; /* after which the scores are also an output */
} Scoring;

/* From the products of a query with the keys to their weights. */
static void weigh(const Scoring *scoring, double *scores, const double *biases, double *shown, int64_t count)
{
    bool any = false;
    for (int64_t i = 0; i < count; i++) {
        double scaled = scores[i] * scoring->scale, capped = scaled;
        if (scoring->cap > 0)
            capped = scoring->cap * tanh(scaled / scoring->cap);
        scores[i] = capped + biases[i];
        if (scoring->stage == 0)
            shown[i] = scaled;
        else if (scoring->stage == 1)
            shown[i] = capped;
        else
            shown[i] = scores[i];
        any |= biases[i] != -INFINITY;
    }
    if (any)
        eval_softmax_lane(FN_SOFTMAX, DTYPE_F64, scores, count, 1);
    else
        memset(scores, 0, (size_t)count * sizeof *scores);
    if (scoring->stage == 3)
        memcpy(shown, scores, (size_t)count * sizeof *scores);
}

static void add_scaled(double *sums, double factor, const double *vector, int64_t size)
{
    for (int64_t i = 0; i < size; i++)
        sums[i] += factor * vector[i];
}

bool eval_attention(OpContext *ctx)
{
    Heads h;
    if (!geometry_attention(ctx, &h) || !ctx->tensors[0]->count || !ctx->tensors[1]->count || !ctx->tensors[2]->count ||
        h.query_heads % h.key_heads || h.keys < 1 || !ctx->tensors[4] != !ctx->tensors[5] ||
        !eval_afford(ctx, (double)h.batch * (double)h.query_heads * (double)h.queries * (double)h.keys *
                              (double)(h.key_size + h.value_size + 32)))
        return false;
    Scoring scoring = {ctx_real(ctx, "scale", 1 / sqrt((double)h.key_size)), ctx_real(ctx, "softcap", 0),
                       ctx_int(ctx, "qk_matmul_output_mode", 0)};
    Vectors q = vectors_of(ctx, 0, h.query_heads, h.key_size), k = with_past(ctx, &h, 1, h.key_size),
            v = with_past(ctx, &h, 2, h.value_size);
    Vectors y = new_vectors(ctx, h.batch, h.query_heads, h.queries, h.value_size, q.packed);
    int64_t rows = h.batch * h.query_heads * h.queries;
    double *biases = mask_biases(ctx, &h), *scores = eval_zeros(ctx, h.keys), *shown = eval_zeros(ctx, rows * h.keys);
    hide_keys(ctx, &h, biases);
    for (int64_t row = 0; row < rows && !ctx->failed; row++) {
        int64_t query = row % h.queries, head = row / h.queries % h.query_heads, item = row / h.queries / h.query_heads;
        int64_t shared = head / (h.query_heads / h.key_heads);
        for (int64_t key = 0; key < h.keys; key++)
            scores[key] = eval_dot(vector_at(&q, item, head, query), vector_at(&k, item, shared, key), h.key_size);
        weigh(&scoring, scores, biases + row * h.keys, shown + row * h.keys, h.keys);
        for (int64_t key = 0; key < h.keys; key++)
            add_scaled(vector_at(&y, item, head, query), scores[key], vector_at(&v, item, shared, key), h.value_size);
    }
    /* ONNX Runtime shows a hidden key as the lowest finite number. */
    for (int64_t i = 0; ctx->results[3] && i < rows * h.keys; i++)
        ctx_require(ctx, shown[i] != -INFINITY);
    bool agreed =
        scoring.scale > 0 && (uint64_t)scoring.stage <= 3 && (!ctx->results[3] || scoring.stage || scoring.cap == 0);
    return agreed && eval_store(ctx, 0, y.reals) && eval_store(ctx, 1, k.reals) && eval_store(ctx, 2, v.reals) &&
           eval_store(ctx, 3, shown);
}

/* Linear attention */

/* Adds `factor` times the product of a vector with a state to `sums`. */
static void read_state(const Heads *h, const double *state, const double *vector, double factor, double *sums)
{
    for (int64_t i = 0; i < h->key_size; i++)
        add_scaled(sums, factor * vector[i], state + i * h->value_size, h->value_size);
}

/* `value` is used up. `decay` has one number, or one for each row of the state; it and `rate` may be NULL. */
static void write_state(const Heads *h, double *state, const double *key, double *value, const double *decay,
                        bool by_row, const double *rate)
{
    for (int64_t i = 0; decay && i < h->key_size * h->value_size; i++)
        state[i] *= exp(decay[by_row ? i / h->value_size : 0]);
    double factor = 1;
    if (rate) {
        read_state(h, state, key, -1, value);
        factor = *rate;
    }
    for (int64_t i = 0; i < h->key_size; i++)
        add_scaled(state + i * h->value_size, factor * key[i], value, h->value_size);
}

/* Whether an optional input is there exactly if it is needed, with one of two widths for each token. */
static bool has_width(const OpContext *ctx, const Heads *h, uint32_t input, bool needed, int64_t width, int64_t other)
{
    const Tensor *x = ctx->tensors[input];
    if (!x)
        return !needed;
    return needed && x->rank == 3 && x->dims[0] == h->batch && x->dims[1] == h->queries &&
           (x->dims[2] == width || x->dims[2] == other);
}

bool eval_linear_attention(OpContext *ctx)
{
    Heads h;
    int rule = ctx_choice(ctx, "update_rule", CHOICES("gated_delta", "gated", "delta", "linear"));
    if (!geometry_linear_attention(ctx, &h) || !ctx->results[1] || !ctx->results[1]->count ||
        h.query_heads % h.key_heads || h.value_heads % h.key_heads ||
        (ctx_int(ctx, "v_num_heads", 0) && h.query_heads != h.key_heads) ||
        !has_width(ctx, &h, 4, rule < 2, h.value_heads, h.value_heads * h.key_size) ||
        !has_width(ctx, &h, 5, rule % 2 == 0, h.value_heads, 1) ||
        !eval_afford(ctx, 4 * (double)ctx->results[0]->count * (double)h.key_size))
        return false;
    int64_t heads = MAX(h.query_heads, h.value_heads), area = h.key_size * h.value_size, each = h.value_heads * area;
    int64_t decays = ctx_dim(ctx, 4, 2), rates = ctx_dim(ctx, 5, 2);
    Vectors q = vectors_of(ctx, 0, h.query_heads, h.key_size), k = vectors_of(ctx, 1, h.key_heads, h.key_size);
    Vectors v = vectors_of(ctx, 2, h.value_heads, h.value_size),
            y = new_vectors(ctx, h.batch, heads, h.queries, h.value_size, true);
    double *states = eval_reals_exactly(ctx, 3, h.batch * each), *decay = eval_reals(ctx, 4),
           *rate = eval_reals(ctx, 5);
    double scale = ctx_real(ctx, "scale", 0);
    if (scale == 0)
        scale = 1 / sqrt((double)h.key_size);
    for (int64_t at = 0; at < h.batch * h.queries; at++) {
        int64_t item = at / h.queries, token = at % h.queries;
        double *state = states + item * each;
        for (int64_t head = 0; head < h.value_heads; head++) {
            const double *own_decay = NULL, *own_rate = NULL;
            if (decay)
                own_decay = decay + at * decays + head * (decays / h.value_heads);
            if (rate)
                own_rate = rate + at * rates + head % rates;
            write_state(&h, state + head * area, vector_at(&k, item, head / (h.value_heads / h.key_heads), token),
                        vector_at(&v, item, head, token), own_decay, decays != h.value_heads, own_rate);
        }
        for (int64_t head = 0; head < heads; head++)
            read_state(&h, state + head / (heads / h.value_heads) * area,
                       vector_at(&q, item, head / (heads / h.query_heads), token), scale,
                       vector_at(&y, item, head, token));
        if (ctx->results[2])
            elements_store_reals(ctx->results[2], at * each, (size_t)each, state);
    }
    return eval_store(ctx, 0, y.reals) && eval_store(ctx, 1, states);
}

/* Rotary embeddings */

static void rotate(double *vector, const double *cosines, const double *sines, int64_t pairs, bool interleaved)
{
    int64_t step = 1, apart = pairs;
    if (interleaved) {
        step = 2;
        apart = 1;
    }
    for (int64_t i = 0; i < pairs; i++) {
        double *a = vector + i * step, *b = a + apart, first = *a;
        *a = cosines[i] * first - sines[i] * *b;
        *b = sines[i] * first + cosines[i] * *b;
    }
}

bool eval_rotary_embedding(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0], *cache = ctx->tensors[1];
    int64_t heads = x->rank == 4 ? x->dims[1] : ctx_int(ctx, "num_heads", 0);
    if ((x->rank != 3 && x->rank != 4) || heads < 1 || (x->rank == 3 && x->dims[2] % heads))
        return false;
    int64_t size = eval_last_dim(x);
    if (x->rank == 3)
        size /= heads;
    Vectors v = vectors_of(ctx, 0, heads, size);
    int64_t width = ctx_int(ctx, "rotary_embedding_dim", 0);
    if (!width)
        width = v.size;
    int64_t pairs = width / 2, tokens = x->dims[0] * v.tokens;
    const int64_t *positions = eval_ints(ctx, 3);
    if (pairs < 1 || width % 2 || 2 * pairs > v.size || ctx_dim(ctx, 1, -1) != pairs ||
        (positions ? ctx->tensors[3]->count : cache->count / (size_t)pairs) != (size_t)tokens)
        return false;
    const double *cosines = eval_reals(ctx, 1), *sines = eval_reals_exactly(ctx, 2, (int64_t)cache->count);
    bool interleaved = ctx_flag(ctx, "interleaved", 0);
    for (int64_t at = 0; at < tokens; at++) {
        int64_t row = positions ? positions[at] : at;
        for (int64_t head = 0; head < heads && ctx_require(ctx, row >= 0 && row < (int64_t)cache->count / pairs);
             head++)
            rotate(vector_at(&v, at / v.tokens, head, at % v.tokens), cosines + row * pairs, sines + row * pairs, pairs,
                   interleaved);
    }
    return eval_store(ctx, 0, v.reals);
}
