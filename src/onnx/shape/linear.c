/* Products of matrices and tensors. */
#include "onnx/shape/geometry.h"
#include "onnx/shape/rules.h"

bool shape_matmul(Call *call)
{
    const Type *a = call->in[0], *b = call->in[shape_second_factor(call)];
    if (!call->out[0].dtype && call->variant == PRODUCT_PLAIN)
        call->out[0].dtype = type_dtype(b);
    if (a->rank < 1 || b->rank < 1)
        return false;
    int32_t batch = MAX(MAX(a->rank, b->rank) - 2, 0), rank = batch;
    Dim dims[MOST_RANK];
    for (int32_t i = 0; i < batch; i++)
        dims[i] = 1;
    call_broadcast(call, dims, batch, a->dims, MAX(a->rank - 2, 0));
    call_broadcast(call, dims, batch, b->dims, MAX(b->rank - 2, 0));
    call_unify(call, a->dims[a->rank - 1], b->dims[MAX(b->rank - 2, 0)]);
    if (a->rank > 1)
        dims[rank++] = a->dims[a->rank - 2];
    if (b->rank > 1)
        dims[rank++] = b->dims[b->rank - 1];
    return call_shape(call, 0, rank, dims);
}

/* Since version 29, the first factor may have any rank. */
bool shape_gemm(Call *call)
{
    int32_t rank = call->version < 29 ? 2 : call->in[0]->rank;
    bool flip_a = call_int(call, "transA", 0) && rank > 1, flip_b = call_int(call, "transB", 0);
    if (!call->out[0].dtype)
        call->out[0].dtype = type_dtype(call->in[1]);
    if (rank < 1 || !call_require_rank(call, 0, rank) || !call_require_rank(call, 1, 2))
        return false;
    Dim *dims = call_shape(call, 0, rank, call->in[0]->rank == rank ? call->in[0]->dims : NULL);
    call_unify(call, dims[rank - 1 - flip_a], call_dim(call, 1, flip_b));
    dims[rank - 1 - flip_a] = dims[rank - 1];
    dims[rank - 1] = call_dim(call, 1, !flip_b);
    return true;
}

bool shape_grouped_matmul(Call *call)
{
    bool flip = call_int(call, "transB", 0);
    Dim columns = call_unify(call, call_dim(call, 1, 2 - flip), call_dim(call, 3, 1));
    call_unify(call, call_dim(call, 0, 1), call_dim(call, 1, 1 + flip));
    call_unify(call, call_dim(call, 1, 0), call_dim(call, 3, 0));
    call_shape_of(call, 0, call_unify(call, call_dim(call, 0, 0), call_dim(call, 2, 0)), call_dim(call, 2, 1), columns);
    return call_require_rank(call, 0, 2) && call_require_rank(call, 1, 3) && call_require_rank(call, 2, 2) &&
           call_require_rank(call, 3, 2);
}

bool shape_det(Call *call)
{
    call_unify(call, call_dim(call, 0, -1), call_dim(call, 0, -2));
    return call->in[0]->rank >= 2 && call_shape(call, 0, call->in[0]->rank - 2, call->in[0]->dims);
}

/* Einsum */

/* The letters of one term of an equation, and where its ellipsis stands, or -1. */
typedef struct Subscripts {
    uint8_t letters[MOST_RANK];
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
        } else if (((c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z')) && term->count < MOST_RANK) {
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
    if (rank > MOST_RANK || hidden < 0 || (hidden && term->ellipsis < 0))
        return false;
    for (int32_t i = 0; i < rank; i++)
        labels[i] = i < term->ellipsis            ? term->letters[i]
                    : i < term->ellipsis + hidden ? (uint8_t)(EINSUM_LETTERS + term->ellipsis + hidden - 1 - i)
                                                  : term->letters[i - hidden];
    return true;
}

/* Without an arrow, the output has the ellipsis and then the letters that occur once. */
static bool read_output(Str text, const int *uses, Subscripts *term)
{
    if (skip(&text, "->"))
        return read_subscripts(&text, term) && !text.length;
    *term = (Subscripts){0};
    for (int letter = 0; letter < EINSUM_LETTERS; letter++) {
        if (uses[letter] == 1 && term->count == MOST_RANK)
            return false;
        if (uses[letter] == 1)
            term->letters[term->count++] = (uint8_t)letter;
    }
    return !text.length;
}

static bool read_equation(Call *call, Einsum *einsum)
{
    Str text = call_text(call, "equation", "?");
    int uses[EINSUM_LABELS] = {0};
    int32_t hidden = 0;
    Subscripts term;
    for (uint32_t i = 0; i < call->input_count; i++) {
        const Type *x = call->in[i];
        if ((i && !skip(&text, ",")) || !read_subscripts(&text, &term) ||
            !label_axes(&term, x->rank, einsum->labels[i]))
            return false;
        hidden = MAX(hidden, x->rank - term.count);
        for (int32_t j = 0; j < x->rank; j++) {
            uses[einsum->labels[i][j]]++;
            call_broadcast(call, &einsum->sizes[einsum->labels[i][j]], 1, &x->dims[j], 1);
        }
    }
    if (!read_output(text, uses, &term))
        return false;
    for (int32_t i = 0; i < term.count; i++) {
        call_require(call, uses[term.letters[i]] > 0);
        uses[term.letters[i]] = 0;
    }
    einsum->output_rank = term.count + hidden;
    return label_axes(&term, einsum->output_rank, einsum->labels[call->input_count]);
}

bool geometry_einsum(Call *call, Einsum *einsum)
{
    *einsum = (Einsum){0};
    for (int i = 0; i < EINSUM_LABELS; i++)
        einsum->sizes[i] = 1;
    return call_require(call, call->input_count && call->input_count <= EINSUM_INPUTS && read_equation(call, einsum));
}

bool shape_einsum(Call *call)
{
    Einsum einsum;
    if (!geometry_einsum(call, &einsum))
        return false;
    Dim *dims = call_shape(call, 0, einsum.output_rank, NULL);
    for (int32_t i = 0; i < einsum.output_rank; i++)
        dims[i] = einsum.sizes[einsum.labels[call->input_count][i]];
    return true;
}
