/* Operators that pick elements by index or by value. */
#include "dialects/onnx/shape/rules.h"

bool shape_gather(Site *site)
{
    const Type *x = site->in[0], *indices = site->in[1];
    int32_t axis = site_axis(site, site_int(site, "axis", 0), x->rank);
    if (site->failed || indices->rank == RANK_UNKNOWN)
        return false;
    Dim *dims = site_shape(site, 0, x->rank - 1 + indices->rank, NULL);
    for (int32_t i = 0; i < site->out[0].rank; i++)
        dims[i] = i < axis                   ? x->dims[i]
                  : i < axis + indices->rank ? indices->dims[i - axis]
                                             : x->dims[i + 1 - indices->rank];
    return true;
}

bool shape_gather_elements(Site *site)
{
    site_shape_like(site, 0, site->in[1]);
    return true;
}

bool shape_gather_nd(Site *site)
{
    const Type *x = site->in[0], *indices = site->in[1];
    int64_t batch = site_int(site, "batch_dims", 0);
    Dim depth = site_dim(site, 1, -1);
    if (batch < 0 || batch >= indices->rank || depth < 1 || depth > x->rank - batch)
        return false;
    int32_t outer = indices->rank - 1, used = (int32_t)(batch + depth);
    Dim *dims = site_shape(site, 0, outer + x->rank - used, NULL);
    for (int32_t i = 0; i < site->out[0].rank; i++)
        dims[i] = i < outer ? indices->dims[i] : x->dims[used + i - outer];
    return true;
}

bool shape_top_k(Site *site)
{
    const Type *x = site->in[0];
    int32_t axis = site_axis(site, site_int(site, "axis", -1), x->rank);
    Dim k = site_scalar(site, 1, dim_of(site_int(site, "k", -1)));
    site_shape_like(site, 0, x)[axis] = k;
    site_shape_like(site, 1, x)[axis] = k;
    return true;
}

bool shape_non_zero(Site *site)
{
    /* Runtimes differ on a scalar. */
    site_shape_of(site, 0, site->in[0]->rank > 0 ? site->in[0]->rank : DIM_UNKNOWN, DIM_UNKNOWN);
    return true;
}

/* Along an axis that the node names, or else along the flattened input, an unknown number of items is left. */
bool shape_compress(Site *site)
{
    if (site_attr(site, "axis").kind == VAL_NONE)
        return site_shape(site, 0, 1, NULL);
    site_shape_like(site, 0, site->in[0])[site_axis(site, site_int(site, "axis", 0), site->in[0]->rank)] = DIM_UNKNOWN;
    return true;
}

bool shape_unique(Site *site)
{
    for (uint32_t i = 1; i < 4; i++)
        site_shape(site, i, 1, NULL);
    return shape_compress(site);
}

bool shape_non_max_suppression(Site *site)
{
    site_shape_of(site, 0, DIM_UNKNOWN, 3);
    return true;
}
