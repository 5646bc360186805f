/* Operators that sample an image at other places. */
#include <math.h>

#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

/* Unknown where the precision of the product decides. */
static Dim scaled_size(Site *site, Dim size, double scale)
{
    if (!site_require(site, scale > 0 && scale < INT32_MAX))
        return DIM_UNKNOWN;
    if (dim_is_number(size)) {
        double length = floor((double)size * scale);
        return length < 0x1p53 && length == floorf((float)size * (float)scale) ? (Dim)length : DIM_UNKNOWN;
    }
    for (int64_t parts = 1; parts <= 64; parts *= 2)
        if (scale * (double)parts == floor(scale * (double)parts))
            return dim_floor_div(site->dims, dim_mul(site->dims, size, (int64_t)(scale * (double)parts)), parts);
    return DIM_UNKNOWN;
}

/* The scale of the axis at `place`, or NaN if it is not known. */
static double given_scale(Site *site, int32_t place, int32_t count)
{
    Val list = site_attr(site, "scales");
    const Tensor *tensor = site->tensors[site->version < 11 ? 1 : 2];
    if (list.kind == VAL_LIST && list.count == (uint32_t)count && val_is_number(list.items[place]))
        return (float)val_real(list.items[place]);
    return tensor && tensor->count == (size_t)count && tensor->dtype == DTYPE_F32 ? tensor_float(tensor, (size_t)place)
                                                                                  : NAN;
}

static void resize_by_scales(Site *site, Scaling *axes, int32_t count)
{
    /* The specification also multiplies by the size of the region to crop, and runtimes do not. */
    bool crops = str_is(site_text(site, "coordinate_transformation_mode", ""), "tf_crop_and_resize");
    for (Scaling *axis = axes; axis < axes + site->in[0]->rank; axis++) {
        if (axis->place >= 0) {
            axis->scale = given_scale(site, axis->place, count);
            axis->length = isnan(axis->scale) || crops ? DIM_UNKNOWN : scaled_size(site, axis->length, axis->scale);
        }
    }
}

static void keep_aspect_ratio(Site *site, Scaling *axes, bool not_larger)
{
    const Type *x = site->in[0];
    double scale = not_larger ? INFINITY : 0;
    Ints named = site_attr_ints(site, "axes");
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

static void resize_to_sizes(Site *site, Scaling *axes, Ints sizes, int32_t count)
{
    for (Scaling *axis = axes; axis < axes + site->in[0]->rank; axis++) {
        if (axis->place >= 0) {
            Dim length = sizes.count == count ? sizes.items[axis->place] : DIM_UNKNOWN;
            *axis = (Scaling){length, (double)length / (double)axis->length, axis->place};
        }
    }
    int policy = site_choice(site, "keep_aspect_ratio_policy", CHOICES("stretch", "not_larger", "not_smaller"));
    if (policy)
        keep_aspect_ratio(site, axes, policy == 1);
}

bool geometry_resize(Site *site, Scaling axes[MAX_RANK])
{
    const Type *x = site->in[0];
    Ints named = site_attr_ints(site, "axes"), sizes = site_input_ints(site, 3);
    site_axes(site, named, x->rank);
    if (site->failed)
        return false;
    for (int32_t i = 0; i < MAX_RANK; i++)
        axes[i] = (Scaling){site_dim(site, 0, i), 1, named.count ? -1 : i};
    for (int32_t i = 0; i < named.count; i++)
        axes[site_axis(site, named.items[i], x->rank)].place = i;
    if (sizes.count)
        resize_to_sizes(site, axes, sizes, named.count ? named.count : x->rank);
    else
        resize_by_scales(site, axes, named.count ? named.count : x->rank);
    return !site->failed;
}

bool shape_resize(Site *site)
{
    int32_t rank = site->in[0]->rank;
    Scaling axes[MAX_RANK] = {0};
    if (rank == RANK_UNKNOWN || !geometry_resize(site, axes))
        return false;
    Dim *dims = site_shape(site, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = axes[i].length;
    return true;
}

bool shape_grid_sample(Site *site)
{
    int32_t rank = MAX(site->in[0]->rank, site->in[1]->rank);
    if (rank < 3 || !site_require_rank(site, 0, rank) || !site_require_rank(site, 1, rank))
        return false;
    Dim *dims = site_shape(site, 0, rank, NULL);
    dims[0] = site_unify(site, site_dim(site, 0, 0), site_dim(site, 1, 0));
    dims[1] = site_dim(site, 0, 1);
    for (int32_t i = 2; i < rank; i++)
        dims[i] = site_dim(site, 1, i - 1);
    site_unify(site, site_dim(site, 1, -1), rank - 2);
    return true;
}

bool shape_affine_grid(Site *site)
{
    Ints size = site_input_ints(site, 1);
    if (size.count != 4 && size.count != 5)
        return false;
    Dim *dims = site_shape(site, 0, size.count, size.items);
    memmove(dims + 1, dims + 2, (size_t)(size.count - 2) * sizeof(Dim));
    dims[0] = site_unify(site, dims[0], site_dim(site, 0, 0));
    dims[size.count - 1] = site_unify(site, size.count - 2, site_dim(site, 0, 1));
    site_unify(site, size.count - 1, site_dim(site, 0, 2));
    return site_require_rank(site, 0, 3);
}

bool shape_roi_align(Site *site)
{
    site_shape_of(site, 0, site_unify(site, site_dim(site, 1, 0), site_dim(site, 2, 0)), site_dim(site, 0, 1),
                  dim_of(site_int(site, "output_height", 1)), dim_of(site_int(site, "output_width", 1)));
    return true;
}

bool shape_max_roi_pool(Site *site)
{
    Ints size = site_attr_ints(site, "pooled_shape");
    return size.count == 2 &&
           site_shape_of(site, 0, site_dim(site, 1, 0), site_dim(site, 0, 1), size.items[0], size.items[1]);
}
