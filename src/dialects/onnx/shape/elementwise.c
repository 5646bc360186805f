/* Operators that keep or broadcast the shapes of their inputs. */
#include "dialects/onnx/shape/rules.h"

bool shape_same(Site *site)
{
    site_shape_like(site, 0, site->in[0]);
    return true;
}

/* Before opset 13 the axis splits the dimensions in two, so it may also stand after the last. */
bool shape_softmax(Site *site)
{
    int32_t rank = site->in[0]->rank;
    int64_t axis = site_int(site, "axis", -1);
    site_need(site, rank <= 0 || (axis >= -rank && axis < rank + (site->version < 13)));
    return shape_same(site);
}

bool shape_dropout(Site *site)
{
    site_shape_like(site, 1, site->in[0]);
    site->out[1].dtype = site->version < 10 ? site->in[0]->dtype : DTYPE_BOOL;
    return shape_same(site);
}

/* The dtype of the inputs from `first` on, which must agree. */
static DType common_dtype(Site *site, uint32_t first)
{
    DType dtype = DTYPE_UNKNOWN;
    for (uint32_t i = first; i < site->input_count; i++) {
        DType own = type_dtype(site->in[i]);
        site_require(site, !dtype || !own || own == dtype);
        dtype = dtype ? dtype : own;
    }
    return dtype;
}

bool shape_alike(Site *site)
{
    Dim *dims = site_shape_like(site, 0, site->in[0]);
    site->out[0].dtype = common_dtype(site, 0);
    for (int32_t i = 0; i < site->out[0].rank; i++)
        dims[i] = site_unify(site, dims[i], site_dim(site, 1, i));
    return site_require_rank(site, 1, site->out[0].rank);
}

bool shape_pow(Site *site)
{
    int32_t rank = 0;
    if (site->version < 7 && site->input_count == 2) /* the second input was stretched to fit the first */
        return shape_same(site);
    for (uint32_t i = 0; i < site->input_count; i++) {
        if (type_rank(site->in[i]) == RANK_UNKNOWN)
            return false;
        rank = MAX(rank, site->in[i]->rank);
    }
    Dim *dims = site_shape(site, 0, rank, NULL);
    for (int32_t i = 0; i < rank; i++)
        dims[i] = 1;
    for (uint32_t i = 0; i < site->input_count; i++)
        site_broadcast(site, dims, rank, site->in[i]->dims, site->in[i]->rank);
    return site->input_count > 0;
}

bool shape_broadcast(Site *site)
{
    DType dtype = common_dtype(site, 0);
    if (!site->out[0].dtype)
        site->out[0].dtype = dtype;
    return shape_pow(site);
}

bool shape_where(Site *site)
{
    site->out[0].dtype = common_dtype(site, 1);
    return shape_pow(site);
}

bool shape_cast(Site *site)
{
    site->out[0].dtype = site_dtype(site, "to", DTYPE_UNKNOWN);
    return shape_same(site);
}

bool shape_cast_like(Site *site)
{
    site->out[0].dtype = type_dtype(site->in[1]);
    return shape_same(site);
}

bool shape_like_with_dtype(Site *site)
{
    site->out[0].dtype = site_dtype(site, "dtype", type_dtype(site->in[0]));
    return shape_same(site);
}

bool shape_quantize(Site *site)
{
    site->out[0].dtype = site_has(site, 2) ? type_dtype(site->in[2]) : site_dtype(site, "output_dtype", DTYPE_U8);
    return shape_same(site);
}

bool shape_dequantize(Site *site)
{
    site->out[0].dtype = site_dtype(site, "output_dtype", site->version < 19 ? DTYPE_F32 : type_dtype(site->in[1]));
    return shape_same(site);
}

bool shape_dynamic_quantize(Site *site)
{
    site_shape(site, 1, 0, NULL);
    site_shape(site, 2, 0, NULL);
    return shape_same(site);
}

bool shape_string_split(Site *site)
{
    const Type *x = site->in[0];
    if (x->rank == RANK_UNKNOWN)
        return false;
    site_shape_like(site, 1, x);
    Dim *dims = site_shape(site, 0, x->rank + 1, NULL);
    for (int32_t i = 0; i < x->rank; i++)
        dims[i] = x->dims[i];
    return true;
}
