/* Sequences and optionals. A sequence's type says what holds for all its elements, and not how many there are. */
#include "onnx/shape/rules.h"

static bool wrap(Call *call, TypeKind kind, const Type *element)
{
    Type *plain = element ? arena_copy(call->scratch, element, 1, sizeof(Type)) : NULL;
    if (plain)
        plain->contents = NULL;
    call->out[0] = (Type){kind, .rank = RANK_UNKNOWN, .element = plain};
    return true;
}

bool shape_sequence_empty(Call *call)
{
    return wrap(call, TYPE_SEQUENCE,
                type_tensor(call->scratch, call_dtype(call, "dtype", DTYPE_F32), RANK_UNKNOWN, NULL));
}

bool shape_sequence_construct(Call *call)
{
    const Type *element = call->in[0];
    for (uint32_t i = 1; i < call->input_count; i++)
        element = type_join(call->scratch, element, call->in[i]);
    return wrap(call, TYPE_SEQUENCE, element);
}

bool shape_sequence_insert(Call *call)
{
    return wrap(call, TYPE_SEQUENCE, type_join(call->scratch, call->in[0]->element, call->in[1]));
}

bool shape_sequence_at(Call *call)
{
    if (call->in[0]->element)
        call->out[0] = *call->in[0]->element;
    return true;
}

/* The length that all pieces have, if they have the same. */
static Dim piece_length(Call *call, Dim whole)
{
    Ints sizes = call_input_ints(call, 1);
    if (!sizes.given)
        return 1;
    if (sizes.count < 1)
        return DIM_UNKNOWN;
    for (int32_t i = 1; i < sizes.count; i++)
        if (sizes.items[i] != sizes.items[0])
            return DIM_UNKNOWN;
    bool even = call->in[1]->rank == 1 || dim_exact_div(call->dims, whole, sizes.items[0]) != DIM_UNKNOWN;
    return even ? sizes.items[0] : DIM_UNKNOWN;
}

bool shape_split_to_sequence(Call *call)
{
    const Type *x = call->in[0];
    if (x->rank == RANK_UNKNOWN)
        return wrap(call, TYPE_SEQUENCE, x);
    int32_t axis = call_axis(call, call_int(call, "axis", 0), x->rank), rank = 0;
    bool keep = call_int(call, "keepdims", 1);
    if (!keep && call_has(call, 1)) /* runtimes differ on whether the axis goes */
        return wrap(call, TYPE_SEQUENCE, type_tensor(call->scratch, x->dtype, RANK_UNKNOWN, NULL));
    Dim dims[MOST_RANK];
    for (int32_t i = 0; i < x->rank; i++)
        if (i != axis || keep)
            dims[rank++] = i == axis ? piece_length(call, x->dims[i]) : x->dims[i];
    return wrap(call, TYPE_SEQUENCE, type_tensor(call->scratch, x->dtype, rank, dims));
}

bool shape_concat_from_sequence(Call *call)
{
    const Type *element = call->in[0]->element;
    call->out[0].dtype = type_dtype(element);
    if (type_rank(element) == RANK_UNKNOWN)
        return false;
    bool stacks = call_int(call, "new_axis", 0);
    int32_t rank = element->rank + stacks, axis = call_axis(call, call_int(call, "axis", INT64_MAX), rank);
    Dim *dims = call_shape(call, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = i == axis ? DIM_UNKNOWN : element->dims[i - (stacks && i > axis)];
    return true;
}

bool shape_optional(Call *call)
{
    Val given = call_attr(call, "type");
    const Type *element =
        given.kind == VAL_TYPE ? type_forget(call->scratch, call->dims, given.type, FORGET_SHAPE) : NULL;
    return wrap(call, TYPE_OPTIONAL, call_has(call, 0) ? call->in[0] : element);
}

bool shape_optional_element(Call *call)
{
    return call->in[0]->kind == TYPE_OPTIONAL ? shape_sequence_at(call) : shape_identity(call);
}
