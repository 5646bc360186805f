/* Operators that rearrange, repeat, cut, join or pad whole tensors. */
#include "dialects/onnx/eval/elements.h"
#include "dialects/onnx/eval/kernels.h"
#include "dialects/onnx/eval/walk.h"
#include "dialects/onnx/shape/geometry.h"

bool eval_reshape(OpContext *ctx)
{
    return eval_share(ctx, 0, ctx->tensors[0]);
}

bool eval_dropout(OpContext *ctx)
{
    const Tensor *training = ctx->tensors[2];
    if (ctx->version < 7 || (training && (training->count != 1 || *eval_ints(ctx, 2))))
        return false;
    Tensor *mask = eval_allocate(ctx, 1);
    if (mask && ctx_require(ctx, ctx->version >= 12)) /* until then its elements were not specified */
        memset(mask->data, 1, mask->size);
    return eval_reshape(ctx);
}

/* Sees the first input as having these dimensions, and copies it with its axes in another order. */
static bool permute(OpContext *ctx, uint32_t rank, const int64_t *dims, const int32_t *order)
{
    int64_t strides[MAX_RANK], rest = (int64_t)ctx->results[0]->count;
    walk_strides(&(Tensor){.rank = rank, .dims = dims}, strides);
    Walk walk;
    walk_start(&walk, 2);
    for (uint32_t i = 0; i < rank; i++) {
        rest /= dims[order[i]];
        walk_add(&walk, dims[order[i]], (int64_t[]){rest, strides[order[i]]});
    }
    return walk_copy(&walk, ctx->results[0], ctx->tensors[0]);
}

bool eval_transpose(OpContext *ctx)
{
    int32_t order[MAX_RANK];
    return geometry_permutation(ctx, order) && permute(ctx, ctx->tensors[0]->rank, ctx->tensors[0]->dims, order);
}

bool eval_depth_to_space(OpContext *ctx)
{
    const int64_t *x = ctx->tensors[0]->dims, block = ctx_int(ctx, "blocksize", 1), depth = ctx->results[0]->dims[1];
    if (ctx_choice(ctx, "mode", CHOICES("DCR", "CRD")))
        return permute(ctx, 6, (int64_t[]){x[0], depth, block, block, x[2], x[3]}, (int32_t[]){0, 1, 4, 2, 5, 3});
    return permute(ctx, 6, (int64_t[]){x[0], block, block, depth, x[2], x[3]}, (int32_t[]){0, 3, 4, 1, 5, 2});
}

bool eval_space_to_depth(OpContext *ctx)
{
    const int64_t *x = ctx->tensors[0]->dims, block = ctx_int(ctx, "blocksize", 1);
    const int64_t dims[] = {x[0], x[1], x[2] / block, block, x[3] / block, block};
    if (ctx_choice(ctx, "mode", CHOICES("DCR", "CRD")))
        return permute(ctx, 6, dims, (int32_t[]){0, 1, 3, 5, 2, 4});
    return permute(ctx, 6, dims, (int32_t[]){0, 3, 5, 1, 2, 4});
}

bool eval_expand(OpContext *ctx)
{
    Walk walk;
    return walk_broadcast(&walk, 2, (const Tensor *[]){ctx->results[0], ctx->tensors[0]}) &&
           walk_copy(&walk, ctx->results[0], ctx->tensors[0]);
}

bool eval_tile(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Tensor *y = ctx->results[0];
    int64_t from[MAX_RANK], to[MAX_RANK];
    walk_strides(x, from);
    walk_strides(y, to);
    Walk walk;
    walk_start(&walk, 2);
    for (uint32_t i = 0; i < x->rank; i++) {
        walk_add(&walk, y->dims[i] / x->dims[i], (int64_t[]){to[i] * x->dims[i], 0});
        walk_add(&walk, x->dims[i], (int64_t[]){to[i], from[i]});
    }
    return walk_copy(&walk, y, x);
}

bool eval_slice(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Stretch spans[MAX_RANK];
    int64_t from[MAX_RANK], to[MAX_RANK];
    if (!geometry_slice(ctx, spans))
        return false;
    assert(ctx->results[0]->count > 0);
    walk_strides(x, from);
    walk_strides(ctx->results[0], to);
    Walk walk;
    walk_start(&walk, 2);
    for (uint32_t i = 0; i < x->rank; i++) {
        walk.at[1] += spans[i].start * from[i];
        if (spans[i].length != 1) /* the step of a single element may be huge */
            walk_add(&walk, spans[i].length, (int64_t[]){to[i], spans[i].step * from[i]});
    }
    return walk_copy(&walk, ctx->results[0], x);
}

/* Copies between a tensor and the parts that make it up along an axis. */
static bool copy_parts(OpContext *ctx, Tensor *whole, Tensor *const *parts, uint32_t count, bool joins, int64_t axis)
{
    int32_t first = ctx_axis(ctx, axis, (int32_t)whole->rank);
    Lanes rows = eval_lanes(whole, first, (int32_t)whole->rank);
    int64_t offset = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!parts[i] || parts[i]->dtype != whole->dtype || !elements_width(whole))
            return false;
        int64_t length = (int64_t)parts[i]->count / rows.outer;
        for (int64_t row = 0; length && row < rows.outer; row++) {
            if (joins)
                elements_copy(whole, row * rows.length + offset, parts[i], row * length, length);
            else
                elements_copy(parts[i], row * length, whole, row * rows.length + offset, length);
        }
        offset += length;
    }
    return true;
}

bool eval_concat(OpContext *ctx)
{
    return copy_parts(ctx, ctx->results[0], ctx->tensors, ctx->input_count, true, ctx_int(ctx, "axis", 1));
}

bool eval_split(OpContext *ctx)
{
    return copy_parts(ctx, ctx->tensors[0], ctx->results, ctx->output_count, false, ctx_int(ctx, "axis", 0));
}

/* Padding */

static void remap_row(Tensor *y, int64_t at, const Tensor *x, int64_t source, const int64_t *map, const void *fill)
{
    int64_t length = y->dims[y->rank - 1];
    for (int64_t i = 0, run = 1; i < length; i += run, run = 1) {
        while (i + run < length && map[i + run] == (map[i] < 0 ? -1 : map[i] + run))
            run++;
        if (map[i] < 0 || source < 0)
            elements_fill(y, at + i, run, fill);
        else
            elements_copy(y, at + i, x, source + map[i], run);
    }
}

bool eval_remap(OpContext *ctx, int64_t *const *maps, const void *fill)
{
    const Tensor *x = ctx->tensors[0];
    Tensor *y = ctx->results[0];
    if (!y->rank || !elements_width(y))
        return !y->rank && eval_expand(ctx);
    int64_t strides[MAX_RANK], length = y->dims[y->rank - 1];
    walk_strides(x, strides);
    for (int64_t row = 0; row * length < (int64_t)y->count; row++) {
        int64_t source = 0, rest = row;
        for (uint32_t i = y->rank - 1; i-- > 0 && source >= 0; rest /= y->dims[i]) {
            int64_t index = maps[i][rest % y->dims[i]];
            source = index < 0 ? -1 : source + index * strides[i];
        }
        remap_row(y, row * length, x, source, maps[y->rank - 1], fill);
    }
    return true;
}

typedef enum PadMode { PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP } PadMode;

/* The element that stands at `index`, which may lie outside the axis; -1 for the constant. */
static int64_t pad_source(PadMode mode, int64_t index, int64_t size)
{
    if (index >= 0 && index < size)
        return index;
    assert(mode == PAD_CONSTANT || size > 0);
    switch (mode) {
    case PAD_REFLECT: return index < 0 ? -index : 2 * (size - 1) - index;
    case PAD_EDGE: return MIN(MAX(index, 0), size - 1);
    case PAD_WRAP: return (index % size + size) % size;
    default: return -1;
    }
}

static int64_t *pad_map(OpContext *ctx, PadMode mode, int64_t size, Padding pad)
{
    int64_t length = size + pad.before + pad.after, *map = arena_new(ctx->scratch, int64_t, (size_t)length);
    /* Runtimes differ on cutting more than there is, on extending what was cut, and on reflecting more than once. */
    int64_t kept = size + MIN(pad.before, 0) + MIN(pad.after, 0), added = MAX(MAX(pad.before, pad.after), 0);
    bool can_extend = kept == size && size > 0 && (mode != PAD_REFLECT || added < size);
    bool agreed = kept >= 0 && (mode == PAD_CONSTANT || !added || can_extend);
    for (int64_t i = 0; i < length && ctx_require(ctx, agreed); i++)
        map[i] = pad_source(mode, i - pad.before, size);
    return map;
}

static bool pad_with(OpContext *ctx, PadMode mode, const Padding *pads, const void *fill)
{
    const Tensor *x = ctx->tensors[0];
    int64_t **maps = arena_new(ctx->scratch, int64_t *, x->rank);
    for (uint32_t i = 0; i < x->rank; i++) {
        if (MIN(pads[i].before, pads[i].after) < -x->dims[i] || x->dims[i] > INT32_MAX)
            return false;
        maps[i] = pad_map(ctx, mode, x->dims[i], pads[i]);
    }
    return !ctx->failed && eval_remap(ctx, maps, fill);
}

/* Zero bits are 0 in every dtype but f8e8m0, and the empty string. */
static const int64_t zero[2];

bool eval_pad(OpContext *ctx)
{
    PadMode mode = (PadMode)ctx_choice(ctx, "mode", CHOICES("constant", "reflect", "edge", "wrap"));
    const Tensor *given = ctx->tensors[2];
    int64_t storage[COUNT_OF(zero)] = {0};
    Tensor fill = {ctx->tensors[0]->dtype, .count = 1, .data = storage};
    double number = ctx_real(ctx, "value", 0);
    Padding pads[MAX_RANK];
    if ((given && (given->count != 1 || given->dtype != fill.dtype)) || fill.dtype == DTYPE_F8E8M0 ||
        (ctx->version < 11 && !elements_store_reals(&fill, 0, 1, &number)))
        return false;
    return geometry_pad(ctx, pads) && pad_with(ctx, mode, pads, given ? given->data : storage);
}

bool eval_center_crop_pad(OpContext *ctx)
{
    Padding pads[MAX_RANK];
    for (uint32_t i = 0; i < ctx->tensors[0]->rank; i++) {
        int64_t added = ctx->results[0]->dims[i] - ctx->tensors[0]->dims[i];
        pads[i] = (Padding){added / 2, added - added / 2};
    }
    return pad_with(ctx, PAD_CONSTANT, pads, zero);
}

bool eval_trilu(OpContext *ctx)
{
    const Tensor *x = ctx->tensors[0];
    Dim k = ctx_scalar(ctx, 1, 0);
    bool upper = ctx_flag(ctx, "upper", 1);
    if (x->rank < 2 || !dim_is_number(k) || !elements_width(x))
        return false;
    int64_t rows = x->dims[x->rank - 2], columns = x->dims[x->rank - 1];
    k = MAX(MIN(k, columns), -rows);
    for (int64_t row = 0; row * columns < (int64_t)x->count; row++) {
        int64_t edge = MAX(MIN(row % rows + k + !upper, columns), 0), first = row * columns;
        if (upper)
            elements_copy(ctx->results[0], first + edge, x, first + edge, columns - edge);
        else
            elements_copy(ctx->results[0], first, x, first, edge);
    }
    return true;
}
