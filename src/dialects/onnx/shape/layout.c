/* Operators that rearrange, repeat, join or part whole tensors. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

bool geometry_permutation(Site *site, int32_t order[MAX_RANK])
{
    int32_t rank = site->in[0]->rank;
    Ints perm = site_attr_ints(site, "perm");
    site_axes(site, perm, rank);
    for (int32_t i = 0; i < rank && site_need(site, !perm.given || (perm.count == rank && perm.items[i] >= 0)); i++)
        order[i] = perm.given ? (int32_t)perm.items[i] : rank - 1 - i;
    return !site->failed;
}

bool shape_transpose(Site *site)
{
    const Type *x = site->in[0];
    int32_t order[MAX_RANK] = {0};
    if (x->rank == RANK_UNKNOWN) {
        Ints perm = site_attr_ints(site, "perm");
        return perm.count > 0 && site_shape(site, 0, perm.count, NULL);
    }
    Dim *dims = site_shape(site, 0, x->rank, NULL);
    geometry_permutation(site, order);
    for (int32_t i = 0; i < x->rank; i++)
        dims[i] = x->dims[order[i]];
    return true;
}

bool shape_expand(Site *site)
{
    const Type *x = site->in[0];
    Ints target = site_input_ints(site, 1);
    if (x->rank == RANK_UNKNOWN || !target.given || target.count < 0 || target.count > MAX_RANK)
        return false;
    int32_t rank = MAX(x->rank, target.count);
    Dim *dims = site_shape(site, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = i < rank - x->rank ? 1 : x->dims[i - (rank - x->rank)];
    site_broadcast(site, dims, rank, target.items, target.count);
    return site_require_rank(site, 1, 1);
}

bool shape_tile(Site *site)
{
    const Type *x = site->in[0];
    Ints repeats = site_input_ints(site, 1);
    if (x->rank == RANK_UNKNOWN || site->version < 6 || !repeats.given)
        return false;
    Dim *dims = site_shape(site, 0, x->rank, NULL);
    for (int32_t i = 0; i < x->rank && repeats.count == x->rank; i++)
        dims[i] = dim_mul(site->dims, x->dims[i], repeats.items[i]);
    return repeats.count < 0 || repeats.count == x->rank;
}

/* ONNX Runtime does not look at the other axes of an empty input. So their sizes are those of the inputs that are sure
 * to have something on the joined axis. Without one, any that may have something can decide, or else the first. */
static Dim common_size(Site *site, int32_t joined, int32_t axis)
{
    Dim sure = DIM_UNKNOWN, shared = site_dim(site, 0, axis);
    for (uint32_t i = 0; i < site->input_count; i++) {
        Dim size = site_dim(site, i, axis), length = site_dim(site, i, joined);
        if (dim_at_most(site->dims, 1, length))
            sure = site_enforce(site, sure, size);
        if (length != 0 && size != shared)
            shared = DIM_UNKNOWN;
    }
    if (sure != DIM_UNKNOWN)
        return sure;
    return shared;
}

bool shape_concat(Site *site)
{
    int32_t rank = RANK_UNKNOWN;
    for (uint32_t i = 0; i < site->input_count; i++) {
        rank = MAX(rank, site->in[i]->rank);
        site->out[0].dtype = site->out[0].dtype ? site->out[0].dtype : type_dtype(site->in[i]);
    }
    int32_t axis = site_axis(site, site_int(site, "axis", site->version < 4 ? 1 : INT64_MAX), rank);
    Dim *dims = site_shape(site, 0, rank, NULL);
    dims[axis] = 0;
    for (uint32_t i = 0; i < site->input_count && site_require_rank(site, i, rank); i++)
        dims[axis] = dim_add(site->dims, dims[axis], site_dim(site, i, axis));
    for (int32_t i = 0; i < rank && !site->failed; i++)
        if (i != axis)
            dims[i] = common_size(site, axis, i);
    return true;
}

bool shape_split(Site *site)
{
    const Type *x = site->in[0];
    int32_t axis = site_axis(site, site_int(site, "axis", 0), x->rank);
    int64_t count = site->output_count, uneven = site_int(site, "num_outputs", 0);
    Ints sizes = site_ints(site, "split", 1);
    if (!site_require(site, (sizes.count <= 0 || sizes.count == count) && (!uneven || uneven == count)))
        return false;
    Dim rest = x->dims[axis];
    Dim share = uneven ? dim_ceil_div(site->dims, rest, count) : dim_floor_div(site->dims, rest, count);
    for (uint32_t i = 0; i < count; i++) {
        Dim size = sizes.count > 0 ? sizes.items[i] : sizes.count < 0 ? DIM_UNKNOWN : share;
        if (i == count - 1 && (uneven || size == DIM_UNKNOWN))
            size = rest;
        site_shape_like(site, i, x)[axis] = size;
        rest = dim_sub(site->dims, rest, size);
    }
    site_unify(site, rest, 0);
    return true;
}

static Dim whole_quotient(Site *site, Dim size, int64_t divisor)
{
    site_require(site, !dim_is_number(size) || size % divisor == 0);
    return dim_floor_div(site->dims, size, divisor);
}

static int64_t block_size(Site *site)
{
    int64_t block = site_int(site, "blocksize", 0);
    return site_require_rank(site, 0, 4) && site_require(site, block > 0 && block <= INT32_MAX) ? block : 1;
}

bool shape_depth_to_space(Site *site)
{
    int64_t block = block_size(site);
    site_shape_of(site, 0, site_dim(site, 0, 0), whole_quotient(site, site_dim(site, 0, 1), block * block),
                  dim_mul(site->dims, site_dim(site, 0, 2), block), dim_mul(site->dims, site_dim(site, 0, 3), block));
    return true;
}

bool shape_space_to_depth(Site *site)
{
    int64_t block = block_size(site);
    site_shape_of(site, 0, site_dim(site, 0, 0), dim_mul(site->dims, site_dim(site, 0, 1), block * block),
                  whole_quotient(site, site_dim(site, 0, 2), block), whole_quotient(site, site_dim(site, 0, 3), block));
    return true;
}

bool geometry_packing(Site *site, Packing *packing)
{
    int64_t bits = site_int(site, "bits", 0), codes = 1;
    bool is_binary = bits >= 1 && bits <= 8;
    packing->radix = site_int(site, "radix", is_binary ? 1 << bits : 0);
    packing->group = site_int(site, "group_size", is_binary);
    packing->axis = site_axis(site, site_int(site, "axis", -1), site->in[0]->rank);
    site_require(site, packing->radix >= 2 && packing->radix <= 256 && packing->group >= 1);
    for (int64_t i = 0; i < packing->group && !site->failed; i++)
        site_require(site, !__builtin_mul_overflow(codes, packing->radix, &codes));
    packing->width = site->failed ? 0 : 64 - __builtin_clzll((uint64_t)codes - 1);
    return !site->failed;
}

static Dim packed_words(Site *site, const Packing *packing, Dim count, DType word)
{
    Dim bits = dim_mul(site->dims, dim_ceil_div(site->dims, count, packing->group), packing->width);
    return dim_ceil_div(site->dims, bits, dtype_bits(word));
}

bool shape_pack(Site *site)
{
    Packing packing;
    site->out[0].dtype = site_dtype(site, "output_type", DTYPE_U8);
    if (!geometry_packing(site, &packing))
        return false;
    Dim *dims = site_shape_like(site, 0, site->in[0]);
    dims[packing.axis] = packed_words(site, &packing, dims[packing.axis], site->out[0].dtype);
    return true;
}

bool shape_unpack(Site *site)
{
    Packing packing;
    if (!geometry_packing(site, &packing))
        return false;
    Dim *dims = site_shape_like(site, 0, site->in[0]), count = site_scalar(site, 1, DIM_UNKNOWN);
    site_unify(site, dims[packing.axis], packed_words(site, &packing, count, site->in[0]->dtype));
    dims[packing.axis] = count;
    return true;
}
