/* Products of matrices and tensors. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

bool shape_matmul(Site *site)
{
    const Type *a = site->in[0], *b = site->in[shape_second_factor(site)];
    if (!site->out[0].dtype && site->variant == PRODUCT_PLAIN)
        site->out[0].dtype = type_dtype(b);
    if (a->rank < 1 || b->rank < 1)
        return false;
    int32_t batch = MAX(MAX(a->rank, b->rank) - 2, 0), rank = batch;
    Dim dims[MAX_RANK];
    for (int32_t i = 0; i < batch; i++)
        dims[i] = 1;
    site_broadcast(site, dims, batch, a->dims, MAX(a->rank - 2, 0));
    site_broadcast(site, dims, batch, b->dims, MAX(b->rank - 2, 0));
    site_enforce(site, a->dims[a->rank - 1], b->dims[MAX(b->rank - 2, 0)]);
    if (a->rank > 1)
        dims[rank++] = a->dims[a->rank - 2];
    if (b->rank > 1)
        dims[rank++] = b->dims[b->rank - 1];
    return site_shape(site, 0, rank, dims);
}

/* Since version 29, the first factor may have any rank. */
bool shape_gemm(Site *site)
{
    int32_t rank = site->version < 29 ? 2 : site->in[0]->rank;
    bool flip_a = site_flag(site, "transA", 0) && rank > 1, flip_b = site_flag(site, "transB", 0);
    if (!site->out[0].dtype)
        site->out[0].dtype = type_dtype(site->in[1]);
    if (rank < 1 || !site_require_rank(site, 0, rank) || !site_require_rank(site, 1, 2))
        return false;
    Dim *dims = site_shape(site, 0, rank, site->in[0]->rank == rank ? site->in[0]->dims : NULL);
    site_enforce(site, dims[rank - 1 - flip_a], site_dim(site, 1, flip_b));
    dims[rank - 1 - flip_a] = dims[rank - 1];
    dims[rank - 1] = site_dim(site, 1, !flip_b);
    return true;
}

bool shape_grouped_matmul(Site *site)
{
    bool flip = site_flag(site, "transB", 0);
    Dim columns = site_unify(site, site_dim(site, 1, 2 - flip), site_dim(site, 3, 1));
    site_unify(site, site_dim(site, 0, 1), site_dim(site, 1, 1 + flip));
    site_unify(site, site_dim(site, 1, 0), site_dim(site, 3, 0));
    site_shape_of(site, 0, site_unify(site, site_dim(site, 0, 0), site_dim(site, 2, 0)), site_dim(site, 2, 1), columns);
    return site_require_rank(site, 0, 2) && site_require_rank(site, 1, 3) && site_require_rank(site, 2, 2) &&
           site_require_rank(site, 3, 2);
}

bool shape_det(Site *site)
{
    site_enforce(site, site_dim(site, 0, -1), site_dim(site, 0, -2));
    return site->in[0]->rank >= 2 && site_shape(site, 0, site->in[0]->rank - 2, site->in[0]->dims);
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
        if (uses[letter] == 1 && term->count == MAX_RANK)
            return false;
        if (uses[letter] == 1)
            term->letters[term->count++] = (uint8_t)letter;
    }
    return !text.length;
}

static bool read_equation(Site *site, Einsum *einsum)
{
    Str text = site_text(site, "equation", "?");
    int uses[EINSUM_LABELS] = {0};
    int32_t hidden = 0;
    Subscripts term;
    for (uint32_t i = 0; i < site->input_count; i++) {
        const Type *x = site->in[i];
        if ((i && !skip(&text, ",")) || !read_subscripts(&text, &term) ||
            !label_axes(&term, x->rank, einsum->labels[i]))
            return false;
        hidden = MAX(hidden, x->rank - term.count);
        for (int32_t j = 0; j < x->rank; j++) {
            uses[einsum->labels[i][j]]++;
            site_broadcast(site, &einsum->sizes[einsum->labels[i][j]], 1, &x->dims[j], 1);
        }
    }
    if (!read_output(text, uses, &term))
        return false;
    for (int32_t i = 0; i < term.count; i++) {
        site_require(site, uses[term.letters[i]] > 0);
        uses[term.letters[i]] = 0;
    }
    einsum->output_rank = term.count + hidden;
    return label_axes(&term, einsum->output_rank, einsum->labels[site->input_count]);
}

bool geometry_einsum(Site *site, Einsum *einsum)
{
    *einsum = (Einsum){0};
    for (int i = 0; i < EINSUM_LABELS; i++)
        einsum->sizes[i] = 1;
    return site_require(site, site->input_count && site->input_count <= EINSUM_INPUTS && read_equation(site, einsum));
}

bool shape_einsum(Site *site)
{
    Einsum einsum;
    if (!geometry_einsum(site, &einsum))
        return false;
    Dim *dims = site_shape(site, 0, einsum.output_rank, NULL);
    for (int32_t i = 0; i < einsum.output_rank; i++)
        dims[i] = einsum.sizes[einsum.labels[site->input_count][i]];
    return true;
}
