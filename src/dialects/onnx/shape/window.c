/* Operators that slide a window: convolutions and pools. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

typedef enum AutoPad { PAD_EXPLICIT, PAD_VALID, PAD_SAME_UPPER, PAD_SAME_LOWER } AutoPad;

/* A list attribute of `count` items, each at least `min` and small enough that no product overflows. */
static Ints window_list(OpContext *ctx, const char *name, int32_t count, int64_t min)
{
    Ints list = ctx_attr_ints(ctx, name);
    ctx_require(ctx, !list.count || list.count == count);
    for (int32_t i = 0; i < list.count; i++)
        ctx_require(ctx, list.items[i] >= min && list.items[i] <= INT32_MAX);
    if (ctx->failed || !list.count)
        return (Ints){0};
    return list;
}

/* How many elements the kernel spans. */
static Dim reach(DimTable *table, const WindowAxis *axis)
{
    return dim_add(table, dim_mul(table, dim_sub(table, axis->kernel, 1), axis->dilation), 1);
}

/* How many elements the kernel passes over, padding included. */
static Dim swept(DimTable *table, const WindowAxis *axis)
{
    return dim_add(table, dim_mul(table, dim_sub(table, axis->places, 1), axis->stride), reach(table, axis));
}

static void share_padding(WindowAxis *axis, Dim total, bool more_after)
{
    if (dim_is_number(total)) {
        total = MAX(total, 0);
        axis->before = more_after ? total / 2 : total - total / 2;
        axis->after = total - axis->before;
    }
}

/* A pool whose window is larger than its padded input still runs in ONNX Runtime, which rounds towards 0 where the
 * specification rounds down. A formula follows the runtime; a number is unknown where the two differ. */
static Dim pool_places(DimTable *table, const WindowAxis *axis, Dim slack, Dim places)
{
    if (dim_is_number(slack))
        return slack >= 0 ? places : DIM_UNKNOWN;
    if (axis->stride == 1 || dim_at_most(table, axis->size, dim_add(table, slack, 1)))
        return places;
    return dim_max(table, dim_add(table, dim_div(table, slack, axis->stride), 1), 0);
}

static void slide(OpContext *ctx, WindowKind kind, AutoPad mode, WindowAxis *axis)
{
    DimTable *table = ctx->dims;
    if (mode >= PAD_SAME_UPPER) {
        /* ONNX Runtime pads a pool as if it had no dilation. */
        bool agreed = kind == WINDOW_CONV || axis->dilation == 1;
        axis->places = agreed ? dim_ceil_div(table, axis->size, axis->stride) : DIM_UNKNOWN;
        Dim total = dim_sub(table, swept(table, axis), axis->size);
        share_padding(axis, total, mode == PAD_SAME_UPPER);
        if (total < -1) /* where a stride skips elements, ONNX Runtime shifts the windows by a negative padding */
            axis->before = axis->after = DIM_UNKNOWN;
        return;
    }
    Dim slack = dim_sub(table, dim_add(table, axis->size, axis->before + axis->after), reach(table, axis));
    Dim places = dim_add(table, dim_floor_div(table, slack, axis->stride), 1);
    if (kind == WINDOW_CONV) {
        ctx_require(ctx, !dim_is_number(slack) || slack >= 0);
        axis->places = places;
    } else if (!ctx_flag(ctx, "ceil_mode", 0)) {
        axis->places = pool_places(table, axis, slack, places);
    } else {
        /* A last window that would start in the padding is dropped. */
        Dim starts = dim_ceil_div(table, dim_add(table, axis->size, axis->before), axis->stride);
        Dim rounded_up = dim_min(table, dim_add(table, dim_ceil_div(table, slack, axis->stride), 1), starts);
        bool agreed = (mode == PAD_EXPLICIT || rounded_up == places) && axis->after < axis->kernel;
        axis->places = agreed ? rounded_up : DIM_UNKNOWN;
    }
}

static void slide_transposed(OpContext *ctx, AutoPad mode, int64_t extra, Dim wanted, WindowAxis *axis)
{
    DimTable *table = ctx->dims;
    axis->places = axis->size;
    Dim full = dim_add(table, swept(table, axis), extra);
    if (wanted == DIM_UNKNOWN && mode < PAD_SAME_UPPER) {
        axis->size = dim_sub(table, full, axis->before + axis->after);
        return;
    }
    axis->size = wanted;
    if (wanted == DIM_UNKNOWN)
        axis->size = dim_mul(table, axis->places, axis->stride);
    share_padding(axis, dim_sub(table, full, axis->size), mode == PAD_SAME_UPPER);
    if (wanted == DIM_UNKNOWN && !dim_at_most(table, axis->size, full)) /* runtimes differ on negative padding */
        axis->size = DIM_UNKNOWN;
}

bool geometry_window(OpContext *ctx, WindowKind kind, int32_t rank, const Dim *sizes, const Dim *kernel, Window *window)
{
    AutoPad mode = (AutoPad)ctx_choice(ctx, "auto_pad", CHOICES("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"));
    Ints shape = window_list(ctx, "kernel_shape", rank, 1), pads = window_list(ctx, "pads", 2 * rank, 0);
    Ints strides = window_list(ctx, "strides", rank, 1), dilations = window_list(ctx, "dilations", rank, 1);
    Ints extra = {0}, wanted = {0};
    if (kind == WINDOW_TRANSPOSED) {
        extra = window_list(ctx, "output_padding", rank, 0);
        wanted = window_list(ctx, "output_shape", rank, 0);
    }
    assert(rank <= MAX_RANK);
    window->rank = rank;
    for (int32_t i = 0; i < rank; i++) {
        WindowAxis *axis = &window->axes[i];
        *axis =
            (WindowAxis){.size = sizes ? sizes[i] : DIM_UNKNOWN,
                         .kernel = ctx_unify(ctx, ints_item(shape, i, DIM_UNKNOWN), kernel ? kernel[i] : DIM_UNKNOWN),
                         .stride = ints_item(strides, i, 1),
                         .dilation = ints_item(dilations, i, 1),
                         .before = ints_item(pads, i, 0),
                         .after = ints_item(pads, rank + i, 0)};
        ctx_require(ctx, (mode == PAD_EXPLICIT || (!axis->before && !axis->after)) &&
                             (!dim_is_number(axis->kernel) || axis->kernel > 0));
        if (kind == WINDOW_TRANSPOSED)
            slide_transposed(ctx, mode, ints_item(extra, i, 0), ints_item(wanted, i, DIM_UNKNOWN), axis);
        else
            slide(ctx, kind, mode, axis);
    }
    return !ctx->failed;
}

static const Dim *spatial_dims(const Type *type)
{
    return type_rank(type) >= 2 ? type->dims + 2 : NULL;
}

/* The output of a window over the first input. `weights` may be NULL. */
static bool windowed(OpContext *ctx, WindowKind kind, const Type *weights, Dim channels)
{
    const Type *x = ctx->in[0];
    int32_t rank = x->rank;
    if (rank == RANK_UNKNOWN && weights)
        rank = weights->rank;
    if (rank == RANK_UNKNOWN)
        rank = 2 + ctx_attr_ints(ctx, "kernel_shape").count;
    Window window;
    if (rank < 3 || rank > MAX_RANK || (weights && weights->rank != RANK_UNKNOWN && weights->rank != rank) ||
        !geometry_window(ctx, kind, rank - 2, spatial_dims(x), spatial_dims(weights), &window))
        return false;
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    dims[0] = ctx_dim(ctx, 0, 0);
    dims[1] = channels;
    for (int32_t i = 2; i < rank; i++)
        dims[i] = kind == WINDOW_TRANSPOSED ? window.axes[i - 2].size : window.axes[i - 2].places;
    return true;
}

static int64_t group_count(OpContext *ctx, uint32_t weights)
{
    int64_t groups = ctx_int(ctx, "group", 1);
    Dim filters = ctx_dim(ctx, weights, 0);
    if (!ctx_require(ctx, groups > 0 && (!dim_is_number(filters) || filters % groups == 0)))
        return 1;
    return groups;
}

bool shape_conv(OpContext *ctx)
{
    uint32_t weights = shape_second_factor(ctx);
    if (!ctx->out[0].dtype && ctx->variant == PRODUCT_PLAIN)
        ctx->out[0].dtype = type_dtype(ctx->in[1]);
    ctx_unify(ctx, ctx_dim(ctx, 0, 1), dim_mul(ctx->dims, ctx_dim(ctx, weights, 1), group_count(ctx, weights)));
    return windowed(ctx, WINDOW_CONV, ctx->in[weights], ctx_dim(ctx, weights, 0));
}

bool shape_conv_transpose(OpContext *ctx)
{
    ctx_unify(ctx, ctx_dim(ctx, 0, 1), ctx_dim(ctx, 1, 0));
    return windowed(ctx, WINDOW_TRANSPOSED, ctx->in[1], dim_mul(ctx->dims, ctx_dim(ctx, 1, 1), group_count(ctx, 1)));
}

bool shape_pool(OpContext *ctx)
{
    return windowed(ctx, WINDOW_POOL, NULL, ctx_dim(ctx, 0, 1)) && ctx_shape_like(ctx, 1, &ctx->out[0]);
}

bool shape_max_unpool(OpContext *ctx)
{
    Ints sizes = ctx_input_ints(ctx, 2);
    if (!sizes.given)
        return windowed(ctx, WINDOW_TRANSPOSED, NULL, ctx_dim(ctx, 0, 1));
    return ctx_shape(ctx, 0, ctx->in[0]->rank, sizes.count == ctx->in[0]->rank ? sizes.items : NULL);
}

bool shape_col2im(OpContext *ctx)
{
    Ints image = ctx_input_ints(ctx, 1), block = ctx_input_ints(ctx, 2);
    if (image.count < 1 || image.count > MAX_RANK - 2 || block.count != image.count)
        return false;
    Dim *dims = ctx_shape(ctx, 0, image.count + 2, NULL);
    dims[0] = ctx_dim(ctx, 0, 0);
    dims[1] = dim_div(ctx->dims, ctx_dim(ctx, 0, 1), ctx_product(ctx, block.items, block.count));
    memcpy(dims + 2, image.items, (size_t)image.count * sizeof(Dim));
    return ctx_require_rank(ctx, 0, 3);
}
