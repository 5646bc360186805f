/* Operators that rearrange, repeat, join or part whole tensors. */
#include "onnx/shape/geometry.h"
#include "onnx/shape/rules.h"

bool geometry_permutation(Call *call, int32_t order[MOST_RANK])
{
    int32_t rank = call->in[0]->rank;
    Ints perm = call_attr_ints(call, "perm");
    call_axes(call, perm, rank);
    for (int32_t i = 0; i < rank && call_require(call, !perm.given || (perm.count == rank && perm.items[i] >= 0)); i++)
        order[i] = perm.given ? (int32_t)perm.items[i] : rank - 1 - i;
    return !call->failed;
}

bool shape_transpose(Call *call)
{
    const Type *x = call->in[0];
    int32_t order[MOST_RANK] = {0};
    if (x->rank == RANK_UNKNOWN) {
        Ints perm = call_attr_ints(call, "perm");
        return perm.count > 0 && call_shape(call, 0, perm.count, NULL);
    }
    Dim *dims = call_shape(call, 0, x->rank, NULL);
    geometry_permutation(call, order);
    for (int32_t i = 0; i < x->rank; i++)
        dims[i] = x->dims[order[i]];
    return true;
}

bool shape_expand(Call *call)
{
    const Type *x = call->in[0];
    Ints target = call_input_ints(call, 1);
    if (x->rank == RANK_UNKNOWN || !target.given || target.count < 0 || target.count > MOST_RANK)
        return false;
    int32_t rank = MAX(x->rank, target.count);
    Dim *dims = call_shape(call, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = i < rank - x->rank ? 1 : x->dims[i - (rank - x->rank)];
    call_broadcast(call, dims, rank, target.items, target.count);
    return call_require_rank(call, 1, 1);
}

bool shape_tile(Call *call)
{
    const Type *x = call->in[0];
    Ints repeats = call_input_ints(call, 1);
    if (x->rank == RANK_UNKNOWN || call->version < 6 || !repeats.given)
        return false;
    Dim *dims = call_shape(call, 0, x->rank, NULL);
    for (int32_t i = 0; i < x->rank && repeats.count == x->rank; i++)
        dims[i] = dim_mul(call->dims, x->dims[i], repeats.items[i]);
    return repeats.count < 0 || repeats.count == x->rank;
}

bool shape_concat(Call *call)
{
    int32_t rank = RANK_UNKNOWN;
    for (uint32_t i = 0; i < call->input_count; i++) {
        rank = MAX(rank, call->in[i]->rank);
        call->out[0].dtype = call->out[0].dtype ? call->out[0].dtype : type_dtype(call->in[i]);
    }
    int32_t axis = call_axis(call, call_int(call, "axis", call->version < 4 ? 1 : INT64_MAX), rank);
    Dim *dims = call_shape(call, 0, rank, NULL);
    dims[axis] = 0;
    for (uint32_t i = 0; i < call->input_count && call_require_rank(call, i, rank); i++)
        for (int32_t j = 0; j < rank; j++)
            dims[j] = j == axis ? dim_add(call->dims, dims[j], call_dim(call, i, j))
                                : call_unify(call, dims[j], call_dim(call, i, j));
    return true;
}

bool shape_split(Call *call)
{
    const Type *x = call->in[0];
    int32_t axis = call_axis(call, call_int(call, "axis", 0), x->rank);
    int64_t count = call->output_count, uneven = call_int(call, "num_outputs", 0);
    Ints sizes = call_ints(call, "split", 1);
    if (!call_require(call, (sizes.count <= 0 || sizes.count == count) && (!uneven || uneven == count)))
        return false;
    Dim rest = x->dims[axis];
    Dim share = uneven ? dim_ceil_div(call->dims, rest, count) : dim_floor_div(call->dims, rest, count);
    for (uint32_t i = 0; i < count; i++) {
        Dim size = sizes.count > 0 ? sizes.items[i] : sizes.count < 0 ? DIM_UNKNOWN : share;
        if (i == count - 1 && (uneven || size == DIM_UNKNOWN))
            size = rest;
        call_shape_like(call, i, x)[axis] = size;
        rest = dim_sub(call->dims, rest, size);
    }
    call_unify(call, rest, 0);
    return true;
}

static Dim whole_quotient(Call *call, Dim size, int64_t divisor)
{
    call_require(call, !dim_is_number(size) || size % divisor == 0);
    return dim_floor_div(call->dims, size, divisor);
}

static int64_t block_size(Call *call)
{
    int64_t block = call_int(call, "blocksize", 0);
    return call_require_rank(call, 0, 4) && call_require(call, block > 0 && block <= INT32_MAX) ? block : 1;
}

bool shape_depth_to_space(Call *call)
{
    int64_t block = block_size(call);
    call_shape_of(call, 0, call_dim(call, 0, 0), whole_quotient(call, call_dim(call, 0, 1), block * block),
                  dim_mul(call->dims, call_dim(call, 0, 2), block), dim_mul(call->dims, call_dim(call, 0, 3), block));
    return true;
}

bool shape_space_to_depth(Call *call)
{
    int64_t block = block_size(call);
    call_shape_of(call, 0, call_dim(call, 0, 0), dim_mul(call->dims, call_dim(call, 0, 1), block * block),
                  whole_quotient(call, call_dim(call, 0, 2), block), whole_quotient(call, call_dim(call, 0, 3), block));
    return true;
}

bool geometry_packing(Call *call, Packing *packing)
{
    int64_t bits = call_int(call, "bits", 0), codes = 1;
    bool is_binary = bits >= 1 && bits <= 8;
    packing->radix = call_int(call, "radix", is_binary ? 1 << bits : 0);
    packing->group = call_int(call, "group_size", is_binary);
    packing->axis = call_axis(call, call_int(call, "axis", -1), call->in[0]->rank);
    call_require(call, packing->radix >= 2 && packing->radix <= 256 && packing->group >= 1);
    for (int64_t i = 0; i < packing->group && !call->failed; i++)
        call_require(call, !__builtin_mul_overflow(codes, packing->radix, &codes));
    packing->width = call->failed ? 0 : 64 - __builtin_clzll((uint64_t)codes - 1);
    return !call->failed;
}

static Dim packed_words(Call *call, const Packing *packing, Dim count, DType word)
{
    Dim bits = dim_mul(call->dims, dim_ceil_div(call->dims, count, packing->group), packing->width);
    return dim_ceil_div(call->dims, bits, dtype_bits(word));
}

bool shape_pack(Call *call)
{
    Packing packing;
    call->out[0].dtype = call_dtype(call, "output_type", DTYPE_U8);
    if (!geometry_packing(call, &packing))
        return false;
    Dim *dims = call_shape_like(call, 0, call->in[0]);
    dims[packing.axis] = packed_words(call, &packing, dims[packing.axis], call->out[0].dtype);
    return true;
}

bool shape_unpack(Call *call)
{
    Packing packing;
    if (!geometry_packing(call, &packing))
        return false;
    Dim *dims = call_shape_like(call, 0, call->in[0]), count = call_scalar(call, 1, DIM_UNKNOWN);
    call_unify(call, dims[packing.axis], packed_words(call, &packing, count, call->in[0]->dtype));
    dims[packing.axis] = count;
    return true;
}
