/* Fourier transforms and their windows. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

static Dim one_side(Site *site, Dim length)
{
    return dim_add(site->dims, dim_floor_div(site->dims, length, 2), 1);
}

bool geometry_dft(Site *site, int32_t *axis, Dim *length)
{
    int32_t rank = site->in[0]->rank;
    *axis = site_axis(site, site->version < 20 ? site_int(site, "axis", 1) : site_scalar(site, 2, -2), rank);
    Dim size = site_dim(site, 0, *axis);
    if (site_flag(site, "inverse", 0) && site_flag(site, "onesided", 0))
        size = dim_mul(site->dims, dim_sub(site->dims, size, 1), 2);
    *length = site_scalar(site, 1, size);
    return site_require(site, *axis < rank - 1);
}

bool shape_dft(Site *site)
{
    int32_t axis;
    Dim length;
    if (!geometry_dft(site, &axis, &length))
        return false;
    bool inverse = site_flag(site, "inverse", 0), onesided = site_flag(site, "onesided", 0);
    Dim *dims = site_shape_like(site, 0, site->in[0]);
    dims[axis] = onesided && !inverse ? one_side(site, length) : length;
    dims[site->out[0].rank - 1] = onesided && inverse ? 1 : 2;
    return true;
}

bool shape_stft(Site *site)
{
    Dim length = site_unify(site, site_scalar(site, 3, DIM_UNKNOWN), site_dim(site, 2, 0));
    Dim hops =
        dim_div(site->dims, dim_sub(site->dims, site_dim(site, 0, 1), length), site_scalar(site, 1, DIM_UNKNOWN));
    site_shape_of(site, 0, site_dim(site, 0, 0), dim_add(site->dims, hops, 1),
                  site_flag(site, "onesided", 1) ? one_side(site, length) : length, 2);
    return true;
}

bool shape_taper(Site *site)
{
    site->out[0].dtype = site_dtype(site, "output_datatype", DTYPE_F32);
    return site_shape_of(site, 0, site_scalar(site, 0, DIM_UNKNOWN));
}

bool shape_mel_weights(Site *site)
{
    site->out[0].dtype = site_dtype(site, "output_datatype", DTYPE_F32);
    return site_shape_of(site, 0, one_side(site, site_scalar(site, 1, DIM_UNKNOWN)), site_scalar(site, 0, DIM_UNKNOWN));
}
