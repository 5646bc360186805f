/* Products of matrices and tensors. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

bool shape_matmul(OpContext *ctx)
{
    const Type *a = ctx->in[0], *b = ctx->in[shape_second_factor(ctx)];
    if (!ctx->out[0].dtype && ctx->variant == PRODUCT_PLAIN)
        ctx->out[0].dtype = type_dtype(b);
    if (a->rank < 1 || b->rank < 1)
        return false;
    int32_t batch = MAX(MAX(a->rank, b->rank) - 2, 0), rank = batch;
    Dim dims[MAX_RANK];
    for (int32_t i = 0; i < batch; i++)
        dims[i] = 1;
    ctx_broadcast(ctx, dims, batch, a->dims, MAX(a->rank - 2, 0));
    ctx_broadcast(ctx, dims, batch, b->dims, MAX(b->rank - 2, 0));
    ctx_enforce(ctx, a->dims[a->rank - 1], b->dims[MAX(b->rank - 2, 0)]);
    if (a->rank > 1)
        dims[rank++] = a->dims[a->rank - 2];
    if (b->rank > 1)
        dims[rank++] = b->dims[b->rank - 1];
    return ctx_shape(ctx, 0, rank, dims);
}

/* Since version 29, the first factor may have any rank. */
bool shape_gemm(OpContext *ctx)
{
    int32_t rank = ctx->version < 29 ? 2 : ctx->in[0]->rank;
    bool flip_a = ctx_flag(ctx, "transA", 0) && rank > 1, flip_b = ctx_flag(ctx, "transB", 0);
    if (!ctx->out[0].dtype)
        ctx->out[0].dtype = type_dtype(ctx->in[1]);
    if (rank < 1 || !ctx_require_rank(ctx, 0, rank) || !ctx_require_rank(ctx, 1, 2))
        return false;
    Dim *dims = ctx_shape(ctx, 0, rank, ctx->in[0]->rank == rank ? ctx->in[0]->dims : NULL);
    ctx_enforce(ctx, dims[rank - 1 - flip_a], ctx_dim(ctx, 1, flip_b));
    dims[rank - 1 - flip_a] = dims[rank - 1];
    dims[rank - 1] = ctx_dim(ctx, 1, !flip_b);
    return true;
}

bool shape_grouped_matmul(OpContext *ctx)
{
    bool flip = ctx_flag(ctx, "transB", 0);
    Dim columns = ctx_unify(ctx, ctx_dim(ctx, 1, 2 - flip), ctx_dim(ctx, 3, 1));
    ctx_unify(ctx, ctx_dim(ctx, 0, 1), ctx_dim(ctx, 1, 1 + flip));
    ctx_unify(ctx, ctx_dim(ctx, 1, 0), ctx_dim(ctx, 3, 0));
    ctx_shape_of(ctx, 0, ctx_unify(ctx, ctx_dim(ctx, 0, 0), ctx_dim(ctx, 2, 0)), ctx_dim(ctx, 2, 1), columns);
    return ctx_require_rank(ctx, 0, 2) && ctx_require_rank(ctx, 1, 3) && ctx_require_rank(ctx, 2, 2) &&
           ctx_require_rank(ctx, 3, 2);
}

bool shape_det(OpContext *ctx)
{
    ctx_enforce(ctx, ctx_dim(ctx, 0, -1), ctx_dim(ctx, 0, -2));
    return ctx->in[0]->rank >= 2 && ctx_shape(ctx, 0, ctx->in[0]->rank - 2, ctx->in[0]->dims);
}

/* Einsum */

/* The letters of one term of an equation, and where its ellipsis stands, or -1. */
typedef struct Subscripts {
    uint8_t letters[MAX_RANK];
    int32_t count, ellipsis;
} Subscripts;

/* Reads up to the next comma or arrow, and takes what it read off `text`. */
static bool read_subscripts(Str *text, Subscripts *term)
{
    *term = (Subscripts){.ellipsis = -1};
    while (text->length && text->data[0] != ',' && text->data[0] != '-') {
        char c = text->data[0];
        size_t taken = 1;
        if (str_starts_with(*text, str_of("...")) && term->ellipsis < 0) {
            term->ellipsis = term->count;
            taken = 3;
        } else if (((c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z')) && term->count < MAX_RANK) {
            term->letters[term->count++] = (uint8_t)(c <= 'Z' ? c - 'A' : c - 'a' + 26);
        } else if (c != ' ') {
            return false;
        }
        *text = (Str){text->data + taken, text->length - taken};
    }
    return true;
}

static bool skip(Str *text, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = str_starts_with(*text, str_of(prefix));
    if (found)
        *text = (Str){text->data + length, text->length - length};
    return found;
}

static bool label_axes(const Subscripts *term, int32_t rank, uint8_t *labels)
{
    int32_t hidden = rank - term->count;
    if (rank > MAX_RANK || hidden < 0 || (hidden && term->ellipsis < 0))
        return false;
    for (int32_t i = 0; i < rank; i++) {
        if (i < term->ellipsis)
            labels[i] = term->letters[i];
        else if (i < term->ellipsis + hidden)
            labels[i] = (uint8_t)(EINSUM_LETTERS + term->ellipsis + hidden - 1 - i);
        else
            labels[i] = term->letters[i - hidden];
    }
    return true;
}

/* Without an arrow, the output has the ellipsis and then the letters that occur once. */
static bool read_output(Str text, const int *uses, Subscripts *term)
{
    if (skip(&text, "->"))
        return read_subscripts(&text, term) && !text.length;
    *term = (Subscripts){0};
    for (int letter = 0; letter < EINSUM_LETTERS; letter++) {
        if (uses[letter] == 1 && term->count == MAX_RANK)
            return false;
        if (uses[letter] == 1)
            term->letters[term->count++] = (uint8_t)letter;
    }
    return !text.length;
}

static bool read_equation(OpContext *ctx, Einsum *einsum)
{
    Str text = ctx_text(ctx, "equation", "?");
    int uses[EINSUM_LABELS] = {0};
    int32_t hidden = 0;
    Subscripts term;
    for (uint32_t i = 0; i < ctx->input_count; i++) {
        const Type *x = ctx->in[i];
        if ((i && !skip(&text, ",")) || !read_subscripts(&text, &term) ||
            !label_axes(&term, x->rank, einsum->labels[i]))
            return false;
        hidden = MAX(hidden, x->rank - term.count);
        for (int32_t j = 0; j < x->rank; j++) {
            uses[einsum->labels[i][j]]++;
            ctx_broadcast(ctx, &einsum->sizes[einsum->labels[i][j]], 1, &x->dims[j], 1);
        }
    }
    if (!read_output(text, uses, &term))
        return false;
    for (int32_t i = 0; i < term.count; i++) {
        ctx_require(ctx, uses[term.letters[i]] > 0);
        uses[term.letters[i]] = 0;
    }
    einsum->output_rank = term.count + hidden;
    return label_axes(&term, einsum->output_rank, einsum->labels[ctx->input_count]);
}

bool geometry_einsum(OpContext *ctx, Einsum *einsum)
{
    *einsum = (Einsum){0};
    for (int i = 0; i < EINSUM_LABELS; i++)
        einsum->sizes[i] = 1;
    return ctx_require(ctx, ctx->input_count && ctx->input_count <= EINSUM_INPUTS && read_equation(ctx, einsum));
}

bool shape_einsum(OpContext *ctx)
{
    Einsum einsum;
    if (!geometry_einsum(ctx, &einsum))
        return false;
    Dim *dims = ctx_shape(ctx, 0, einsum.output_rank, NULL);
    for (int32_t i = 0; i < einsum.output_rank; i++)
        dims[i] = einsum.sizes[einsum.labels[ctx->input_count][i]];
    return true;
}
