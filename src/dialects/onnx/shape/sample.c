/* Operators that sample an image at other places. */
#include <math.h>

#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

/* Unknown where the precision of the product decides. */
static Dim scaled_size(OpContext *ctx, Dim size, double scale)
{
    if (!ctx_require(ctx, scale > 0 && scale < INT32_MAX))
        return DIM_UNKNOWN;
    if (dim_is_number(size)) {
        double length = floor((double)size * scale);
        if (length < 0x1p53 && length == floorf((float)size * (float)scale))
            return (Dim)length;
        return DIM_UNKNOWN;
    }
    for (int64_t parts = 1; parts <= 64; parts *= 2)
        if (scale * (double)parts == floor(scale * (double)parts))
            return dim_floor_div(ctx->dims, dim_mul(ctx->dims, size, (int64_t)(scale * (double)parts)), parts);
    return DIM_UNKNOWN;
}

/* The scale of the axis at `place`, or NaN if it is not known. */
static double given_scale(OpContext *ctx, int32_t place, int32_t count)
{
    Val list = ctx_attr(ctx, "scales");
    const Tensor *tensor = ctx->tensors[ctx->version < 11 ? 1 : 2];
    if (list.kind == VAL_LIST && list.count == (uint32_t)count && val_is_number(list.items[place]))
        return (float)val_real(list.items[place]);
    if (tensor && tensor->count == (size_t)count && tensor->dtype == DTYPE_F32)
        return tensor_float(tensor, (size_t)place);
    return NAN;
}

static void resize_by_scales(OpContext *ctx, Scaling *axes, int32_t count)
{
    /* The specification also multiplies by the size of the region to crop, and runtimes do not. */
    bool crops = str_is(ctx_text(ctx, "coordinate_transformation_mode", ""), "tf_crop_and_resize");
    for (Scaling *axis = axes; axis < axes + ctx->in[0]->rank; axis++) {
        if (axis->place >= 0) {
            axis->scale = given_scale(ctx, axis->place, count);
            axis->length = isnan(axis->scale) || crops ? DIM_UNKNOWN : scaled_size(ctx, axis->length, axis->scale);
        }
    }
}

static void keep_aspect_ratio(OpContext *ctx, Scaling *axes, bool not_larger)
{
    const Type *x = ctx->in[0];
    double scale = not_larger ? INFINITY : 0;
    Ints named = ctx_attr_ints(ctx, "axes");
    bool known = true;
    for (int32_t i = 0; i < named.count; i++) /* ONNX Runtime gets these wrong */
        known &= named.items[i] >= 0;
    for (int32_t i = 0; i < x->rank; i++) {
        if (axes[i].place >= 0) {
            known &= x->dims[i] > 0 && axes[i].length >= 0;
            scale = not_larger ? fmin(scale, axes[i].scale) : fmax(scale, axes[i].scale);
        }
    }
    for (int32_t i = 0; i < x->rank; i++) {
        double length = round(scale * (double)x->dims[i]);
        bool agreed = known && length < 0x1p53 && length == roundf((float)scale * (float)x->dims[i]);
        if (axes[i].place >= 0)
            axes[i] = (Scaling){agreed ? (Dim)length : DIM_UNKNOWN, scale, axes[i].place};
    }
}

static void resize_to_sizes(OpContext *ctx, Scaling *axes, Ints sizes, int32_t count)
{
    for (Scaling *axis = axes; axis < axes + ctx->in[0]->rank; axis++) {
        if (axis->place >= 0) {
            Dim length = sizes.count == count ? sizes.items[axis->place] : DIM_UNKNOWN;
            *axis = (Scaling){length, (double)length / (double)axis->length, axis->place};
        }
    }
    int policy = ctx_choice(ctx, "keep_aspect_ratio_policy", CHOICES("stretch", "not_larger", "not_smaller"));
    if (policy)
        keep_aspect_ratio(ctx, axes, policy == 1);
}

int32_t geometry_resized_axes(OpContext *ctx)
{
    int32_t named = ctx_attr_ints(ctx, "axes").count;
    return named ? named : ctx->in[0]->rank;
}

bool geometry_resize(OpContext *ctx, Scaling axes[MAX_RANK])
{
    const Type *x = ctx->in[0];
    Ints named = ctx_attr_ints(ctx, "axes"), sizes = ctx_input_ints(ctx, 3);
    ctx_axes(ctx, named, x->rank);
    if (ctx->failed)
        return false;
    for (int32_t i = 0; i < MAX_RANK; i++)
        axes[i] = (Scaling){ctx_dim(ctx, 0, i), 1, named.count ? -1 : i};
    for (int32_t i = 0; i < named.count; i++)
        axes[ctx_axis(ctx, named.items[i], x->rank)].place = i;
    if (sizes.count)
        resize_to_sizes(ctx, axes, sizes, geometry_resized_axes(ctx));
    else
        resize_by_scales(ctx, axes, geometry_resized_axes(ctx));
    return !ctx->failed;
}

bool shape_resize(OpContext *ctx)
{
    int32_t rank = ctx->in[0]->rank;
    Scaling axes[MAX_RANK] = {0};
    if (rank == RANK_UNKNOWN || !geometry_resize(ctx, axes))
        return false;
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = axes[i].length;
    return true;
}

bool shape_grid_sample(OpContext *ctx)
{
    int32_t rank = MAX(ctx->in[0]->rank, ctx->in[1]->rank);
    if (rank < 3 || !ctx_require_rank(ctx, 0, rank) || !ctx_require_rank(ctx, 1, rank))
        return false;
    Dim *dims = ctx_shape(ctx, 0, rank, NULL);
    dims[0] = ctx_unify(ctx, ctx_dim(ctx, 0, 0), ctx_dim(ctx, 1, 0));
    dims[1] = ctx_dim(ctx, 0, 1);
    for (int32_t i = 2; i < rank; i++)
        dims[i] = ctx_dim(ctx, 1, i - 1);
    ctx_unify(ctx, ctx_dim(ctx, 1, -1), rank - 2);
    return true;
}

bool shape_affine_grid(OpContext *ctx)
{
    Ints size = ctx_input_ints(ctx, 1);
    if (size.count != 4 && size.count != 5)
        return false;
    Dim *dims = ctx_shape(ctx, 0, size.count, size.items);
    memmove(dims + 1, dims + 2, (size_t)(size.count - 2) * sizeof(Dim));
    dims[0] = ctx_unify(ctx, dims[0], ctx_dim(ctx, 0, 0));
    dims[size.count - 1] = ctx_unify(ctx, size.count - 2, ctx_dim(ctx, 0, 1));
    ctx_unify(ctx, size.count - 1, ctx_dim(ctx, 0, 2));
    return ctx_require_rank(ctx, 0, 3);
}

bool shape_roi_align(OpContext *ctx)
{
    ctx_shape_of(ctx, 0, ctx_unify(ctx, ctx_dim(ctx, 1, 0), ctx_dim(ctx, 2, 0)), ctx_dim(ctx, 0, 1),
                 dim_of(ctx_int(ctx, "output_height", 1)), dim_of(ctx_int(ctx, "output_width", 1)));
    return true;
}

bool shape_max_roi_pool(OpContext *ctx)
{
    Ints size = ctx_attr_ints(ctx, "pooled_shape");
    return size.count == 2 &&
           ctx_shape_of(ctx, 0, ctx_dim(ctx, 1, 0), ctx_dim(ctx, 0, 1), size.items[0], size.items[1]);
}
