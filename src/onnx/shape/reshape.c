/* Operators that keep the elements and their order. */
#include "onnx/shape/rules.h"

static bool keep_contents(Call *call)
{
    int64_t count = type_count(&call->out[0]);
    if (count > 0 && count <= MOST_CONTENTS && dtype_is_exact(call->in[0]->dtype) && count == type_count(call->in[0]))
        call->out[0].contents = call_input_ints(call, 0).items;
    return true;
}

bool shape_identity(Call *call)
{
    call->out[0] = *call->in[0];
    return keep_contents(call);
}

static bool is_size(Call *call, Dim entry)
{
    const Type *x = call->in[0];
    for (int32_t i = 0; i < x->rank; i++)
        if (dim_same(entry, x->dims[i]))
            return true;
    return entry != DIM_UNKNOWN && dim_at_most(call->dims, 0, entry);
}

/* The size that an entry of the target stands for, or unknown if it may be -1 or may copy something else.
 *
 * An entry that is 0 at run time copies the input's dimension. That is the same if this is then 0 too. Otherwise a
 * symbolic entry is taken at its word only if it cannot be 0 unless the input is empty: docs/inference.md says why. */
static Dim target_size(Call *call, Dim entry, int32_t axis, Dim total, bool allow_zero)
{
    int32_t rank = call->in[0]->rank;
    if (dim_is_number(entry)) {
        call_require(call, entry >= -1 && (entry || allow_zero || rank == RANK_UNKNOWN || axis < rank));
        return entry == 0 && !allow_zero ? call_dim(call, 0, axis) : entry < 0 ? DIM_UNKNOWN : entry;
    }
    if (!is_size(call, entry))
        return DIM_UNKNOWN;
    bool stands = allow_zero || (rank != RANK_UNKNOWN && axis >= rank) ||
                  dim_zero_implies(call->dims, entry, call_dim(call, 0, axis)) ||
                  dim_zero_implies(call->dims, entry, total);
    return stands ? entry : DIM_UNKNOWN;
}

/* Dimensions that the target copies cancel even if they are unknown. */
static Dim remaining_size(Call *call, Ints target, const Dim *dims, int32_t hole, bool allow_zero)
{
    const Type *x = call->in[0];
    Dim total = 1, rest = 1;
    bool divides = true;
    for (int32_t i = 0; i < MAX(x->rank, target.count); i++) {
        bool is_other = i < target.count && i != hole;
        divides &= !is_other || target.items[hole] == -1 || dim_at_most(call->dims, 1, dims[i]);
        if (is_other && i < x->rank && dims[i] == DIM_UNKNOWN && target.items[i] == 0 && !allow_zero)
            continue;
        total = i < x->rank ? dim_mul(call->dims, total, x->dims[i]) : total;
        rest = is_other ? dim_mul(call->dims, rest, dims[i]) : rest;
    }
    return divides ? dim_div(call->dims, total, rest) : DIM_UNKNOWN;
}

bool shape_reshape(Call *call)
{
    const Type *x = call->in[0];
    Ints target = call_ints(call, "shape", 1);
    if (!target.given || target.count < 0 || target.count > MOST_RANK || !call_require_rank(call, 1, 1))
        return false;
    bool allow_zero = call_int(call, "allowzero", 0);
    Dim total = x->rank == RANK_UNKNOWN ? DIM_UNKNOWN : call_product(call, x->dims, x->rank);
    Dim *dims = call_shape(call, 0, target.count, NULL);
    int32_t hole = -1;
    for (int32_t i = 0; i < target.count; i++) {
        dims[i] = target_size(call, target.items[i], i, total, allow_zero);
        if (dims[i] == DIM_UNKNOWN && (hole < 0 || target.items[i] == -1))
            hole = i;
    }
    if (hole >= 0 && x->rank != RANK_UNKNOWN)
        dims[hole] = remaining_size(call, target, dims, hole, allow_zero);
    if (dim_is_number(total))
        call_unify(call, total, call_product(call, dims, target.count));
    return keep_contents(call);
}

bool shape_flatten(Call *call)
{
    const Type *x = call->in[0];
    int64_t axis = call_int(call, "axis", 1);
    if (x->rank == RANK_UNKNOWN) {
        call_shape_of(call, 0, axis ? DIM_UNKNOWN : 1, DIM_UNKNOWN);
        return true;
    }
    int32_t split = axis == x->rank ? x->rank : call_axis(call, axis, x->rank);
    call_shape_of(call, 0, call_product(call, x->dims, split), call_product(call, x->dims + split, x->rank - split));
    return keep_contents(call);
}

bool shape_squeeze(Call *call)
{
    const Type *x = call->in[0];
    Ints axes = call_ints(call, "axes", 1);
    if (x->rank == RANK_UNKNOWN || axes.count < 0 || axes.count > x->rank)
        return false;
    if (!ints_are_numbers(axes))
        return call_shape(call, 0, x->rank - axes.count, NULL);
    uint32_t mask = call_axes(call, axes, x->rank);
    Dim dims[MOST_RANK];
    int32_t rank = 0;
    for (int32_t i = 0; i < x->rank; i++) {
        /* Runtimes differ on whether an empty list removes nothing or all that it can. */
        if (!axes.count && (x->dims[i] == 1 ? axes.given : x->dims[i] != 0 && !dim_at_most(call->dims, 2, x->dims[i])))
            return false;
        if (axes.count ? mask >> i & 1 : x->dims[i] == 1)
            call_unify(call, x->dims[i], 1);
        else
            dims[rank++] = x->dims[i];
    }
    call_shape(call, 0, rank, dims);
    return keep_contents(call);
}

bool shape_unsqueeze(Call *call)
{
    const Type *x = call->in[0];
    Ints axes = call_ints(call, "axes", 1);
    if (x->rank == RANK_UNKNOWN || !axes.given || axes.count < 0 || x->rank + axes.count > MOST_RANK)
        return false;
    int32_t rank = x->rank + axes.count;
    Dim *dims = call_shape(call, 0, rank, NULL);
    if (!ints_are_numbers(axes))
        return true;
    uint32_t mask = call_axes(call, axes, rank);
    for (int32_t i = 0, from = 0; i < rank && !call->failed; i++)
        dims[i] = mask >> i & 1 ? 1 : x->dims[from++];
    return keep_contents(call);
}
