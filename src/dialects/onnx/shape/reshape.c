/* Operators that keep the elements and their order. */
#include "dialects/onnx/shape/rules.h"

static bool keep_contents(Site *site)
{
    int64_t count = type_count(&site->out[0]);
    if (count > 0 && count <= MAX_CONTENTS && dtype_is_exact(site->in[0]->dtype) && count == type_count(site->in[0]))
        site->out[0].contents = site_input_ints(site, 0).items;
    return true;
}

bool shape_identity(Site *site)
{
    site->out[0] = *site->in[0];
    return keep_contents(site);
}

static bool is_size(Site *site, Dim entry)
{
    const Type *x = site->in[0];
    for (int32_t i = 0; i < x->rank; i++)
        if (dim_same(entry, x->dims[i]))
            return true;
    return entry != DIM_UNKNOWN && dim_at_most(site->dims, 0, entry);
}

/* The size that an entry of the target stands for, or unknown if it may be -1 or may copy something else.
 *
 * An entry that is 0 at run time copies the input's dimension. So a symbolic entry stands for itself
 * only if it cannot be 0, or that dimension is then 0 too. */
static Dim target_size(Site *site, Dim entry, int32_t axis, bool allow_zero)
{
    int32_t rank = site->in[0]->rank;
    if (dim_is_number(entry)) {
        site_require(site, entry >= -1 && (entry || allow_zero || rank == RANK_UNKNOWN || axis < rank));
        return entry == 0 && !allow_zero ? site_dim(site, 0, axis) : entry < 0 ? DIM_UNKNOWN : entry;
    }
    if (!is_size(site, entry))
        return DIM_UNKNOWN;
    bool stands = allow_zero || (rank != RANK_UNKNOWN && axis >= rank) ||
                  dim_zero_implies(site->dims, entry, site_dim(site, 0, axis));
    return stands ? entry : DIM_UNKNOWN;
}

/* Beside a 0 that stands for itself, ONNX Runtime solves for the -1 with the zeros of both shapes left out. That gives
 * the usual quotient if the target cannot hold a 0, or the same sizes may be 0 in both. */
static bool zeros_cancel(Site *site, const Dim *dims, int32_t count, int32_t hole)
{
    const Type *x = site->in[0];
    bool is_paired[MOST_RANK] = {false}, may_be_zero = false;
    for (int32_t i = 0; i < count; i++) {
        if (i == hole || dim_at_most(site->dims, 1, dims[i]))
            continue;
        int32_t axis = 0;
        while (axis < x->rank && (is_paired[axis] || !dim_same(x->dims[axis], dims[i])))
            axis++;
        if (axis == x->rank)
            return false;
        is_paired[axis] = may_be_zero = true;
    }
    for (int32_t axis = 0; may_be_zero && axis < x->rank; axis++)
        if (!is_paired[axis] && !dim_at_most(site->dims, 1, x->dims[axis]))
            return false;
    return true;
}

/* Dimensions that the target copies cancel even if they are unknown. */
static Dim remaining_size(Site *site, Ints target, const Dim *dims, int32_t hole, bool allow_zero)
{
    const Type *x = site->in[0];
    Dim total = 1, rest = 1;
    bool divides = !allow_zero || zeros_cancel(site, dims, target.count, hole);
    for (int32_t i = 0; i < MAX(x->rank, target.count); i++) {
        bool is_other = i < target.count && i != hole;
        divides &= !is_other || target.items[hole] == -1 || dim_at_most(site->dims, 1, dims[i]);
        if (is_other && i < x->rank && dims[i] == DIM_UNKNOWN && target.items[i] == 0 && !allow_zero)
            continue;
        total = i < x->rank ? dim_mul(site->dims, total, x->dims[i]) : total;
        rest = is_other ? dim_mul(site->dims, rest, dims[i]) : rest;
    }
    return divides ? dim_div(site->dims, total, rest) : DIM_UNKNOWN;
}

bool shape_reshape(Site *site)
{
    const Type *x = site->in[0];
    Ints target = site_ints(site, "shape", 1);
    if (!target.given || target.count < 0 || target.count > MAX_RANK || !site_require_rank(site, 1, 1))
        return false;
    bool allow_zero = site_flag(site, "allowzero", 0);
    Dim total = x->rank == RANK_UNKNOWN ? DIM_UNKNOWN : site_product(site, x->dims, x->rank);
    Dim *dims = site_shape(site, 0, target.count, NULL);
    int32_t hole = -1;
    for (int32_t i = 0; i < target.count; i++) {
        dims[i] = target_size(site, target.items[i], i, allow_zero);
        if (dims[i] == DIM_UNKNOWN && (hole < 0 || target.items[i] == -1))
            hole = i;
    }
    if (hole >= 0 && x->rank != RANK_UNKNOWN)
        dims[hole] = remaining_size(site, target, dims, hole, allow_zero);
    if (dim_is_number(total))
        site_unify(site, total, site_product(site, dims, target.count));
    return keep_contents(site);
}

bool shape_flatten(Site *site)
{
    const Type *x = site->in[0];
    int64_t axis = site_int(site, "axis", 1);
    if (x->rank == RANK_UNKNOWN) {
        site_shape_of(site, 0, axis ? DIM_UNKNOWN : 1, DIM_UNKNOWN);
        return true;
    }
    int32_t split = axis == x->rank ? x->rank : site_axis(site, axis, x->rank);
    site_shape_of(site, 0, site_product(site, x->dims, split), site_product(site, x->dims + split, x->rank - split));
    return keep_contents(site);
}

bool shape_squeeze(Site *site)
{
    const Type *x = site->in[0];
    Ints axes = site_ints(site, "axes", 1);
    if (x->rank == RANK_UNKNOWN || axes.count < 0 || axes.count > x->rank)
        return false;
    if (!ints_are_numbers(axes))
        return site_shape(site, 0, x->rank - axes.count, NULL);
    uint32_t mask = site_axes(site, axes, x->rank);
    Dim dims[MAX_RANK];
    int32_t rank = 0;
    for (int32_t i = 0; i < x->rank; i++) {
        /* Runtimes differ on whether an empty list removes nothing or all that it can. */
        if (!axes.count && (x->dims[i] == 1 ? axes.given : x->dims[i] != 0 && !dim_at_most(site->dims, 2, x->dims[i])))
            return false;
        if (axes.count ? mask >> i & 1 : x->dims[i] == 1)
            site_unify(site, x->dims[i], 1);
        else
            dims[rank++] = x->dims[i];
    }
    site_shape(site, 0, rank, dims);
    return keep_contents(site);
}

bool shape_unsqueeze(Site *site)
{
    const Type *x = site->in[0];
    Ints axes = site_ints(site, "axes", 1);
    if (x->rank == RANK_UNKNOWN || !axes.given || axes.count < 0 || x->rank + axes.count > MAX_RANK)
        return false;
    int32_t rank = x->rank + axes.count;
    Dim *dims = site_shape(site, 0, rank, NULL);
    if (!ints_are_numbers(axes))
        return true;
    uint32_t mask = site_axes(site, axes, rank);
    for (int32_t i = 0, from = 0; i < rank && !site->failed; i++)
        dims[i] = mask >> i & 1 ? 1 : x->dims[from++];
    return keep_contents(site);
}
