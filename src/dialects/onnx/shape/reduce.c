/* Operators that sum up axes: reductions, the statistics of normalisations, and losses. */
#include "dialects/onnx/shape/geometry.h"
#include "dialects/onnx/shape/rules.h"

static uint32_t axes_from(int32_t first, int32_t rank)
{
    return (1U << rank) - (1U << first);
}

uint32_t geometry_reduced_axes(Site *site)
{
    Ints axes = site_ints(site, "axes", 1);
    if (axes.count)
        return site_axes(site, axes, site->in[0]->rank);
    return site_flag(site, "noop_with_empty_axes", 0) ? 0 : axes_from(0, site->in[0]->rank);
}

static bool reduce(Site *site, uint32_t output, uint32_t mask, bool keep)
{
    const Type *x = site->in[0];
    Dim dims[MAX_RANK];
    int32_t rank = 0;
    for (int32_t i = 0; i < x->rank; i++)
        if (keep || !(mask >> i & 1))
            dims[rank++] = mask >> i & 1 ? 1 : x->dims[i];
    return site_shape(site, output, rank, dims);
}

bool shape_reduce(Site *site)
{
    const Type *x = site->in[0];
    bool keep = site_flag(site, "keepdims", 1);
    Ints axes = site_ints(site, "axes", 1);
    if (x->rank == RANK_UNKNOWN)
        return !keep && !axes.count && !site_flag(site, "noop_with_empty_axes", 0) && shape_scalar(site);
    if (ints_are_numbers(axes))
        return reduce(site, 0, geometry_reduced_axes(site), keep);
    /* Axes that are not known may repeat, so only a single one tells the rank. */
    return (keep || (axes.count == 1 && x->rank > 0)) && site_shape(site, 0, x->rank - !keep, NULL);
}

bool shape_arg(Site *site)
{
    int32_t axis = site_axis(site, site_int(site, "axis", 0), site->in[0]->rank);
    return reduce(site, 0, 1U << axis, site_flag(site, "keepdims", 1));
}

bool shape_global_pool(Site *site)
{
    return site->in[0]->rank >= 2 && reduce(site, 0, axes_from(2, site->in[0]->rank), true);
}

bool shape_layer_norm(Site *site)
{
    int32_t rank = site->in[0]->rank;
    site->out[1].dtype = site->out[2].dtype = site_dtype(site, "stash_type", DTYPE_F32);
    int32_t axis = site_axis(site, site_int(site, "axis", -1), rank);
    for (uint32_t i = 1; i < MIN(site->output_count, 3) && !site->failed; i++)
        reduce(site, i, axes_from(axis, rank), true);
    return shape_same(site);
}

bool shape_batch_norm(Site *site)
{
    for (uint32_t i = 1; i < site->output_count; i++)
        site_shape_like(site, i, site->in[3]);
    return shape_same(site);
}

bool shape_loss(Site *site)
{
    const Type *scores = site->in[0];
    bool each = site_choice(site, "reduction", CHOICES("mean", "sum", "none")) == 2;
    Dim *dims = site_shape_like(site, 0, site->in[1]);
    site_shape_like(site, 1, scores);
    if (scores->rank != RANK_UNKNOWN && site_require(site, scores->rank >= 2))
        site_require_rank(site, 1, scores->rank - 1);
    for (int32_t i = 0; i < site->out[0].rank; i++)
        dims[i] = site_unify(site, dims[i], site_dim(site, 0, i + (i > 0)));
    return each || shape_scalar(site);
}
