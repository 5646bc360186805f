/* Operators that make a tensor out of sizes. */
#include <math.h>

#include "onnx/shape/rules.h"

bool shape_unknown(Call *call)
{
    (void)call;
    return true;
}

bool shape_scalar(Call *call)
{
    call_shape(call, 0, 0, NULL);
    return true;
}

/* Readers make constants of these nodes, except where the value is a function's parameter. */
bool shape_constant(Call *call)
{
    static const struct {
        const char *name;
        DType dtype;
    } forms[] = {{"value", DTYPE_UNKNOWN},       {"value_int", DTYPE_I64},    {"value_ints", DTYPE_I64},
                 {"value_float", DTYPE_F32},     {"value_floats", DTYPE_F32}, {"value_string", DTYPE_STRING},
                 {"value_strings", DTYPE_STRING}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Val value = call_attr(call, forms[i].name);
        if (value.kind == VAL_TENSOR) {
            call_set_input(call, 0, type_of_tensor(call->scratch, value.tensor), value.tensor);
            return shape_identity(call);
        }
        if (value.kind == VAL_NONE)
            continue;
        call->out[0].dtype = forms[i].dtype;
        call_shape(call, 0, value.kind == VAL_LIST, &(Dim){value.count});
        if (forms[i].dtype == DTYPE_I64 && value.kind == VAL_INT)
            call->out[0].contents = arena_copy(call->scratch, &(Dim){dim_of(value.integer)}, 1, sizeof(Dim));
        else if (forms[i].dtype == DTYPE_I64 && value.count <= MOST_CONTENTS)
            call->out[0].contents = call_attr_ints(call, forms[i].name).items;
        return true;
    }
    return false;
}

static bool shape_from(Call *call, Ints sizes)
{
    if (!sizes.given || sizes.count < 0 || sizes.count > MOST_RANK)
        return false;
    call_shape(call, 0, sizes.count, sizes.items);
    return true;
}

bool shape_constant_of_shape(Call *call)
{
    Val value = call_attr(call, "value");
    call->out[0].dtype = value.kind == VAL_TENSOR ? value.tensor->dtype : value.kind ? DTYPE_UNKNOWN : DTYPE_F32;
    return call_require_rank(call, 0, 1) && shape_from(call, call_input_ints(call, 0));
}

bool shape_random(Call *call)
{
    call->out[0].dtype = call_dtype(call, "dtype", DTYPE_F32);
    return shape_from(call, call_attr_ints(call, "shape"));
}

bool shape_dequantize_packed(Call *call)
{
    call->out[0].dtype = call_dtype(call, "output_dtype", DTYPE_F32);
    return shape_from(call, call_attr_ints(call, "shape"));
}

bool shape_multinomial(Call *call)
{
    call->out[0].dtype = call_dtype(call, "dtype", DTYPE_I32);
    call_shape_of(call, 0, call_dim(call, 0, 0), dim_of(call_int(call, "sample_size", 1)));
    return true;
}

bool shape_image(Call *call)
{
    bool is_grey = call_choice(call, "pixel_format", CHOICES("RGB", "BGR", "Grayscale")) == 2;
    call_shape_of(call, 0, DIM_UNKNOWN, DIM_UNKNOWN, is_grey ? 1 : 3);
    return true;
}

/* Unknown where the precision of the division decides. */
static Dim float_range_length(const Call *call)
{
    double bounds[3];
    for (int i = 0; i < 3; i++) {
        if (!call->tensors[i] || call->tensors[i]->count != 1 || call->tensors[i]->dtype != call->out[0].dtype)
            return DIM_UNKNOWN;
        bounds[i] = tensor_float(call->tensors[i], 0);
    }
    DType precision = call->out[0].dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
    double span = bounds[1] - bounds[0], length = ceil(span / bounds[2]);
    double rounded = dtype_round(precision, span) / bounds[2];
    if (!(fabs(length) < 0x1p53) || length != ceil(rounded) || length != ceil(dtype_round(precision, rounded)))
        return DIM_UNKNOWN;
    return (Dim)fmax(length, 0);
}

static Dim integer_range_length(Call *call)
{
    Dim start = call_scalar(call, 0, DIM_UNKNOWN), limit = call_scalar(call, 1, DIM_UNKNOWN);
    Dim step = call_scalar(call, 2, DIM_UNKNOWN);
    if (!dim_is_number(step) || step == INT64_MIN)
        return DIM_UNKNOWN;
    Dim span = step < 0 ? dim_sub(call->dims, start, limit) : dim_sub(call->dims, limit, start);
    return dim_max(call->dims, dim_ceil_div(call->dims, span, step < 0 ? -step : step), 0);
}

bool shape_range(Call *call)
{
    call_shape_of(call, 0, dtype_is_float(call->out[0].dtype) ? float_range_length(call) : integer_range_length(call));
    return true;
}

static int32_t clamp_axis(int64_t axis, int32_t rank)
{
    return (int32_t)(axis < 0 ? MAX(axis + rank, 0) : MIN(axis, rank));
}

bool shape_shape(Call *call)
{
    const Type *x = call->in[0];
    if (type_rank(x) == RANK_UNKNOWN) {
        call_shape(call, 0, 1, NULL);
        return true;
    }
    int32_t start = clamp_axis(call_int(call, "start", 0), x->rank);
    int32_t end = clamp_axis(call_int(call, "end", x->rank), x->rank);
    call_shape_of(call, 0, MAX(end - start, 0));
    call->out[0].contents = end > start ? x->dims + start : NULL;
    return true;
}

bool shape_size(Call *call)
{
    const Type *x = call->in[0];
    if (type_rank(x) != RANK_UNKNOWN)
        call->out[0].contents = arena_copy(call->scratch, &(Dim){call_product(call, x->dims, x->rank)}, 1, sizeof(Dim));
    return shape_scalar(call);
}

bool shape_one_hot(Call *call)
{
    const Type *indices = call->in[0];
    const Tensor *given = call->tensors[1];
    if (indices->rank == RANK_UNKNOWN)
        return false;
    Dim depth = call_scalar(call, 1, DIM_UNKNOWN);
    if (given && given->count == 1 && dtype_is_float(given->dtype) && fabs(tensor_float(given, 0)) < 0x1p53)
        depth = (Dim)tensor_float(given, 0);
    int32_t axis = call_axis(call, call_int(call, "axis", -1), indices->rank + 1);
    Dim *dims = call_shape(call, 0, indices->rank + 1, NULL);
    for (int32_t i = 0; i <= indices->rank; i++)
        dims[i] = i == axis ? depth : indices->dims[i - (i > axis)];
    return true;
}
