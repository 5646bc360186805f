/* Operators that make a tensor out of sizes. */
#include <math.h>

#include "dialects/onnx/shape/rules.h"

bool shape_unknown(Site *site)
{
    (void)site;
    return true;
}

bool shape_scalar(Site *site)
{
    site_shape(site, 0, 0, NULL);
    return true;
}

/* Readers make constants of these nodes, except where the value is a function's parameter. */
bool shape_constant(Site *site)
{
    static const struct {
        const char *name;
        DType dtype;
    } forms[] = {{"value", DTYPE_UNKNOWN},       {"value_int", DTYPE_I64},    {"value_ints", DTYPE_I64},
                 {"value_float", DTYPE_F32},     {"value_floats", DTYPE_F32}, {"value_string", DTYPE_STRING},
                 {"value_strings", DTYPE_STRING}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Val value = site_attr(site, forms[i].name);
        if (value.kind == VAL_TENSOR) {
            site_set_input(site, 0, type_of_tensor(site->scratch, value.tensor), value.tensor);
            return shape_identity(site);
        }
        if (value.kind == VAL_NONE)
            continue;
        site->out[0].dtype = forms[i].dtype;
        site_shape(site, 0, value.kind == VAL_LIST, &(Dim){value.count});
        if (forms[i].dtype == DTYPE_I64 && value.kind == VAL_INT)
            site->out[0].contents = arena_copy(site->scratch, &(Dim){dim_of(value.integer)}, 1, sizeof(Dim));
        else if (forms[i].dtype == DTYPE_I64 && value.count <= MAX_CONTENTS)
            site->out[0].contents = site_attr_ints(site, forms[i].name).items;
        return true;
    }
    return false;
}

static bool shape_from(Site *site, Ints sizes)
{
    if (!sizes.given || sizes.count < 0 || sizes.count > MAX_RANK)
        return false;
    site_shape(site, 0, sizes.count, sizes.items);
    return true;
}

bool shape_constant_of_shape(Site *site)
{
    Val value = site_attr(site, "value");
    site->out[0].dtype = value.kind == VAL_TENSOR ? value.tensor->dtype : value.kind ? DTYPE_UNKNOWN : DTYPE_F32;
    return site_require_rank(site, 0, 1) && shape_from(site, site_input_ints(site, 0));
}

bool shape_random(Site *site)
{
    site->out[0].dtype = site_dtype(site, "dtype", DTYPE_F32);
    return shape_from(site, site_attr_ints(site, "shape"));
}

bool shape_dequantize_packed(Site *site)
{
    site->out[0].dtype = site_dtype(site, "output_dtype", DTYPE_F32);
    return shape_from(site, site_attr_ints(site, "shape"));
}

bool shape_multinomial(Site *site)
{
    site->out[0].dtype = site_dtype(site, "dtype", DTYPE_I32);
    site_shape_of(site, 0, site_dim(site, 0, 0), dim_of(site_int(site, "sample_size", 1)));
    return true;
}

bool shape_image(Site *site)
{
    bool is_grey = site_choice(site, "pixel_format", CHOICES("RGB", "BGR", "Grayscale")) == 2;
    site_shape_of(site, 0, DIM_UNKNOWN, DIM_UNKNOWN, is_grey ? 1 : 3);
    return true;
}

/* Unknown where the precision of the division decides. */
static Dim float_range_length(const Site *site)
{
    double bounds[3];
    for (int i = 0; i < 3; i++) {
        if (!site->tensors[i] || site->tensors[i]->count != 1 || site->tensors[i]->dtype != site->out[0].dtype)
            return DIM_UNKNOWN;
        bounds[i] = tensor_float(site->tensors[i], 0);
    }
    DType precision = site->out[0].dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
    double span = bounds[1] - bounds[0], length = ceil(span / bounds[2]);
    double rounded = dtype_round(precision, span) / bounds[2];
    if (!(fabs(length) < 0x1p53) || length != ceil(rounded) || length != ceil(dtype_round(precision, rounded)))
        return DIM_UNKNOWN;
    return (Dim)fmax(length, 0);
}

static Dim integer_range_length(Site *site)
{
    Dim start = site_scalar(site, 0, DIM_UNKNOWN), limit = site_scalar(site, 1, DIM_UNKNOWN);
    Dim step = site_scalar(site, 2, DIM_UNKNOWN);
    if (!dim_is_number(step) || step == INT64_MIN)
        return DIM_UNKNOWN;
    Dim span = step < 0 ? dim_sub(site->dims, start, limit) : dim_sub(site->dims, limit, start);
    return dim_max(site->dims, dim_ceil_div(site->dims, span, step < 0 ? -step : step), 0);
}

bool shape_range(Site *site)
{
    site_shape_of(site, 0, dtype_is_float(site->out[0].dtype) ? float_range_length(site) : integer_range_length(site));
    return true;
}

static int32_t clamp_axis(int64_t axis, int32_t rank)
{
    return (int32_t)(axis < 0 ? MAX(axis + rank, 0) : MIN(axis, rank));
}

bool shape_shape(Site *site)
{
    const Type *x = site->in[0];
    if (type_rank(x) == RANK_UNKNOWN) {
        site_shape(site, 0, 1, NULL);
        return true;
    }
    int32_t start = clamp_axis(site_int(site, "start", 0), x->rank);
    int32_t end = clamp_axis(site_int(site, "end", x->rank), x->rank);
    site_shape_of(site, 0, MAX(end - start, 0));
    site->out[0].contents = end > start ? x->dims + start : NULL;
    return true;
}

bool shape_size(Site *site)
{
    const Type *x = site->in[0];
    if (type_rank(x) != RANK_UNKNOWN)
        site->out[0].contents = arena_copy(site->scratch, &(Dim){site_product(site, x->dims, x->rank)}, 1, sizeof(Dim));
    return shape_scalar(site);
}

bool shape_one_hot(Site *site)
{
    const Type *indices = site->in[0];
    const Tensor *given = site->tensors[1];
    if (indices->rank == RANK_UNKNOWN)
        return false;
    Dim depth = site_scalar(site, 1, DIM_UNKNOWN);
    if (given && given->count == 1 && dtype_is_float(given->dtype) && fabs(tensor_float(given, 0)) < 0x1p53)
        depth = (Dim)tensor_float(given, 0);
    int32_t axis = site_axis(site, site_int(site, "axis", -1), indices->rank + 1);
    Dim *dims = site_shape(site, 0, indices->rank + 1, NULL);
    for (int32_t i = 0; i <= indices->rank; i++)
        dims[i] = i == axis ? depth : indices->dims[i - (i > axis)];
    return true;
}
