/* Sequences and optionals. A sequence's type says what holds for all its elements, and not how many there are. */
#include "dialects/onnx/shape/rules.h"

static bool wrap(Site *site, TypeKind kind, const Type *element)
{
    Type *plain = element ? arena_copy(site->scratch, element, 1, sizeof(Type)) : NULL;
    if (plain)
        plain->contents = NULL;
    site->out[0] = (Type){kind, .rank = RANK_UNKNOWN, .element = plain};
    return true;
}

bool shape_sequence_empty(Site *site)
{
    return wrap(site, TYPE_SEQUENCE,
                type_tensor(site->scratch, site_dtype(site, "dtype", DTYPE_F32), RANK_UNKNOWN, NULL));
}

bool shape_sequence_construct(Site *site)
{
    const Type *element = site->in[0];
    for (uint32_t i = 1; i < site->input_count; i++)
        element = type_join(site->scratch, element, site->in[i]);
    return wrap(site, TYPE_SEQUENCE, element);
}

bool shape_sequence_insert(Site *site)
{
    return wrap(site, TYPE_SEQUENCE, type_join(site->scratch, site->in[0]->element, site->in[1]));
}

bool shape_sequence_at(Site *site)
{
    if (site->in[0]->element)
        site->out[0] = *site->in[0]->element;
    return true;
}

/* The length that all pieces have, if they have the same. */
static Dim piece_length(Site *site, Dim whole)
{
    Ints sizes = site_input_ints(site, 1);
    if (!sizes.given)
        return 1;
    if (sizes.count < 1)
        return DIM_UNKNOWN;
    for (int32_t i = 1; i < sizes.count; i++)
        if (sizes.items[i] != sizes.items[0])
            return DIM_UNKNOWN;
    bool even = site->in[1]->rank == 1 || dim_exact_div(site->dims, whole, sizes.items[0]) != DIM_UNKNOWN;
    return even ? sizes.items[0] : DIM_UNKNOWN;
}

bool shape_split_to_sequence(Site *site)
{
    const Type *x = site->in[0];
    if (x->rank == RANK_UNKNOWN)
        return wrap(site, TYPE_SEQUENCE, x);
    int32_t axis = site_axis(site, site_int(site, "axis", 0), x->rank), rank = 0;
    bool keep = site_flag(site, "keepdims", 1);
    if (!keep && site_has(site, 1)) /* runtimes differ on whether the axis goes */
        return wrap(site, TYPE_SEQUENCE, type_tensor(site->scratch, x->dtype, RANK_UNKNOWN, NULL));
    Dim dims[MAX_RANK];
    for (int32_t i = 0; i < x->rank; i++)
        if (i != axis || keep)
            dims[rank++] = i == axis ? piece_length(site, x->dims[i]) : x->dims[i];
    return wrap(site, TYPE_SEQUENCE, type_tensor(site->scratch, x->dtype, rank, dims));
}

bool shape_concat_from_sequence(Site *site)
{
    const Type *element = site->in[0]->element;
    site->out[0].dtype = type_dtype(element);
    if (type_rank(element) == RANK_UNKNOWN)
        return false;
    bool stacks = site_flag(site, "new_axis", 0);
    int32_t rank = element->rank + stacks, axis = site_axis(site, site_int(site, "axis", INT64_MAX), rank);
    Dim *dims = site_shape(site, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = i == axis ? DIM_UNKNOWN : element->dims[i - (stacks && i > axis)];
    return true;
}

bool shape_optional(Site *site)
{
    Val given = site_attr(site, "type");
    const Type *element =
        given.kind == VAL_TYPE ? type_forget(site->scratch, site->dims, given.type, FORGET_SHAPE) : NULL;
    return wrap(site, TYPE_OPTIONAL, site_has(site, 0) ? site->in[0] : element);
}

bool shape_optional_element(Site *site)
{
    return site->in[0]->kind == TYPE_OPTIONAL ? shape_sequence_at(site) : shape_identity(site);
}
