#include "graph/val.h"

#include <math.h>

enum { MAX_LITERAL_RANK = 32 };

const char *val_kind_name(ValKind kind)
{
    switch (kind) {
    case VAL_NONE: return "none";
    case VAL_BOOL: return "a boolean";
    case VAL_INT: return "an integer";
    case VAL_UINT: return "an integer of 2^63 or more";
    case VAL_WIDE: return "an integer of more than 64 bits";
    case VAL_FLOAT: return "a float";
    case VAL_STRING: return "a string";
    case VAL_DTYPE: return "a dtype";
    case VAL_LIST: return "a list";
    case VAL_DIM: return "a symbolic dimension";
    case VAL_TYPE: return "a type";
    case VAL_TENSOR: return "a tensor";
    case VAL_OP: return "an operator";
    case VAL_NODE: return "a graph value";
    case VAL_REGION: return "a graph";
    case VAL_BLOCK: return "a block";
    case VAL_ATTRS: return "a set of attributes";
    default: return "unknown";
    }
}

/* The bits that a double has no room for are gathered in the last that it has, so nothing is rounded twice. */
double val_real_for(Val number, DType dtype)
{
    enum { SPARE_BITS = 11, SPARE = (1 << SPARE_BITS) - 1 };
    if (number.kind == VAL_FLOAT || dtype == DTYPE_F64 || fabs(val_real(number)) < 0x1p53)
        return val_real(number);
    if (number.integer & SPARE)
        number.integer = (number.integer & ~(int64_t)SPARE) | (SPARE + 1);
    return val_real(number);
}

/* The integer that a float is; unknown if there is none. */
static Val integer_of(double real)
{
    if (!(real >= -0x1p63 && real < 0x1p64) || real != trunc(real))
        return UNKNOWN;
    return real < 0 ? val_int((int64_t)real) : val_unsigned((uint64_t)real);
}

static bool integers_equal(Val a, Val b)
{
    return a.integer == b.integer && (a.kind == VAL_UINT) == (b.kind == VAL_UINT);
}

static bool float_is_integer(double real, Val integer)
{
    Val whole = integer_of(real);
    return whole.kind != VAL_UNKNOWN && integers_equal(whole, integer);
}

/* Whether a float that was stored in some dtype is what `written` becomes there. Overflow and underflow to zero
 * do not count: a stored infinity is not 1e39. */
static bool stored_is(Val stored, double written)
{
    double rounded = dtype_round((DType)stored.count, written);
    return stored.real == rounded && (rounded == written || (isfinite(rounded) && rounded != 0));
}

bool val_numbers_equal(Val a, Val b)
{
    if (a.kind != VAL_FLOAT && b.kind != VAL_FLOAT)
        return integers_equal(a, b);
    if (a.kind != VAL_FLOAT)
        return float_is_integer(b.real, a);
    if (b.kind != VAL_FLOAT)
        return float_is_integer(a.real, b);
    if (a.count && !b.count)
        return stored_is(a, b.real);
    if (b.count && !a.count)
        return stored_is(b, a.real);
    return a.real == b.real;
}

int val_compare(Val a, Val b)
{
    if (a.kind == VAL_FLOAT || b.kind == VAL_FLOAT)
        return (val_real(a) > val_real(b)) - (val_real(a) < val_real(b));
    if ((a.kind == VAL_UINT) != (b.kind == VAL_UINT))
        return (a.kind == VAL_UINT) - (b.kind == VAL_UINT);
    return (a.integer > b.integer) - (a.integer < b.integer);
}

bool val_same(Val a, Val b)
{
    if (a.kind == VAL_DTYPE)
        a.kind = VAL_INT;
    if (b.kind == VAL_DTYPE)
        b.kind = VAL_INT;
    if (a.kind == VAL_FLOAT && b.kind == VAL_FLOAT && isnan(a.real))
        return isnan(b.real);
    if (a.kind == VAL_FLOAT && b.kind == VAL_FLOAT && a.real == 0)
        return b.real == 0 && !signbit(a.real) == !signbit(b.real);
    if (val_is_number(a) && val_is_number(b))
        return val_numbers_equal(a, b);
    if (a.kind != b.kind) {
        a = val_spelt(a);
        b = val_spelt(b);
    }
    if (a.kind != b.kind)
        return false;
    switch (a.kind) {
    case VAL_NONE: return true;
    case VAL_STRING:
    case VAL_PARAMETER: return str_equal(val_text(a), val_text(b));
    case VAL_DIM: return a.integer == b.integer;
    case VAL_TYPE: return type_equal(a.type, b.type);
    case VAL_TENSOR: return tensor_equal(a.tensor, b.tensor);
    case VAL_OP:
    case VAL_NODE:
    case VAL_BLOCK:
    case VAL_REGION: return a.id == b.id;
    case VAL_OPAQUE: return a.opaque == b.opaque;
    case VAL_LIST:
        for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
            if (!val_same(a.items[i], b.items[i]))
                return false;
        return a.count == b.count;
    default: return false;
    }
}

bool val_identical(Val a, Val b)
{
    if (a.kind != VAL_LIST || b.kind != VAL_LIST)
        return a.kind == b.kind && val_same(a, b);
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
        if (!val_identical(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

bool val_is_known(Val value)
{
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        if (!val_is_known(value.items[i]))
            return false;
    return value.kind != VAL_UNKNOWN && value.kind != VAL_DIM && value.kind != VAL_PARAMETER &&
           value.kind != VAL_OPAQUE;
}

Val val_copy(Arena *arena, Val value)
{
    if (value.kind == VAL_STRING || value.kind == VAL_PARAMETER) {
        value.text = arena_str(arena, val_text(value)).data;
    } else if (value.kind == VAL_TYPE) {
        value.type = type_copy(arena, value.type);
    } else if (value.kind == VAL_TENSOR) {
        tensor_retain(value.tensor);
    } else if (value.kind == VAL_LIST) {
        Val *items = arena_new(arena, Val, value.count);
        for (uint32_t i = 0; i < value.count; i++)
            items[i] = val_copy(arena, value.items[i]);
        value.items = items;
    }
    return value;
}

Val val_of_element(const Tensor *tensor, size_t index)
{
    if (tensor->dtype == DTYPE_I64)
        return val_int(tensor_int(tensor, index));
    switch (dtype_class(tensor->dtype)) {
    case CLASS_BOOL: return val_bool(tensor_int(tensor, index));
    case CLASS_SIGNED: return val_int(tensor_int(tensor, index));
    case CLASS_UNSIGNED: return val_unsigned((uint64_t)tensor_int(tensor, index));
    case CLASS_FLOAT: return val_stored_float(tensor_float(tensor, index), tensor->dtype);
    case CLASS_STRING: return val_string(tensor_string(tensor, index));
    default: return UNKNOWN;
    }
}

Val val_of_tensor(Arena *arena, const Tensor *tensor)
{
    if (tensor->rank == 0)
        return val_of_element(tensor, 0);
    if (tensor->count > UINT32_MAX)
        return UNKNOWN;
    Val *items = arena_new(arena, Val, tensor->count);
    for (size_t i = 0; i < tensor->count; i++)
        items[i] = val_of_element(tensor, i);
    return val_list(items, tensor->count);
}

bool val_store(Tensor *tensor, size_t index, Val value)
{
    if (tensor->dtype == DTYPE_STRING && value.kind == VAL_STRING) {
        ((Str *)tensor->data)[index] = val_text(value);
        return true;
    }
    if (!val_is_number(value) || !dtype_is_numeric(tensor->dtype))
        return false;
    if (dtype_is_float(tensor->dtype)) {
        tensor_set_float(tensor, index, val_real(value));
        return !isinf(tensor_float(tensor, index)) || isinf(val_real(value));
    }
    if (value.kind == VAL_FLOAT)
        value = integer_of(value.real);
    if (value.kind == VAL_UNKNOWN)
        return false;
    tensor_set_int(tensor, index, value.integer);
    if (value.kind == VAL_UINT)
        return tensor->dtype == DTYPE_U64;
    return dtype_holds(tensor->dtype, value.integer);
}

DType val_natural_dtype(Val value, DType float_dtype)
{
    switch (value.kind) {
    case VAL_FLOAT: return float_dtype;
    case VAL_BOOL: return DTYPE_BOOL;
    case VAL_STRING: return DTYPE_STRING;
    case VAL_UINT: return DTYPE_U64;
    case VAL_LIST: break;
    default: return DTYPE_I64;
    }
    DType dtype = DTYPE_I64;
    for (uint32_t i = 0; i < value.count; i++) {
        DType item = val_natural_dtype(value.items[i], float_dtype);
        if (i == 0 || dtype == DTYPE_BOOL || item == float_dtype || (item == DTYPE_U64 && dtype == DTYPE_I64))
            dtype = item;
    }
    return dtype;
}

static bool store_nested(Arena *arena, Tensor *tensor, Val value, uint32_t axis, size_t *next)
{
    if (axis == tensor->rank)
        return val_store(tensor, (*next)++, value.kind == VAL_STRING ? val_copy(arena, value) : value);
    if (value.kind != VAL_LIST || value.count != tensor->dims[axis])
        return false;
    for (uint32_t i = 0; i < value.count; i++)
        if (!store_nested(arena, tensor, value.items[i], axis + 1, next))
            return false;
    return true;
}

Tensor *val_to_tensor(Arena *arena, Val value, DType dtype, DType float_dtype)
{
    if (value.kind == VAL_INT && (dtype == DTYPE_UNKNOWN || dtype == DTYPE_I64))
        return tensor_of_integer(arena->heap, value.integer);
    int64_t dims[MAX_LITERAL_RANK] = {0};
    uint32_t rank = 0;
    for (Val inner = value; inner.kind == VAL_LIST; inner = val_first(inner)) {
        if (rank == MAX_LITERAL_RANK)
            return NULL;
        dims[rank++] = inner.count;
    }
    if (dtype == DTYPE_UNKNOWN)
        dtype = val_natural_dtype(value, float_dtype);
    Tensor *tensor = tensor_new(arena->heap, dtype, rank, dims);
    size_t next = 0;
    if (store_nested(arena, tensor, value, 0, &next))
        return tensor;
    tensor_release(arena->heap, tensor);
    return NULL;
}
