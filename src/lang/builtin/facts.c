/* Built-in functions on what a value is: its type and its contents. */
#include <math.h>

#include "graph/dim_value.h"
#include "lang/builtin/builtin.h"

enum { MAX_TENSOR_BYTES = 1 << 30 };

/* A number counts as a scalar. */
static const Type *type_of(Call *call, Val value)
{
    if (value.kind == VAL_TENSOR)
        return type_of_tensor(call->arena, value.tensor);
    if (val_is_number(value))
        return type_tensor(call->arena, DTYPE_UNKNOWN, 0, NULL);
    if (value.kind == VAL_TYPE)
        return value.type;
    if (value.kind == VAL_OP || !call_node(call, &value))
        return NULL;
    return graph_type(call->graph, value.id);
}

static Val list_of_dims(Call *call, const Dim *dims, size_t count)
{
    Val *items, list = call_new_list(call, count, &items);
    for (uint32_t i = 0; i < list.count; i++)
        items[i] = val_dim(dims[i]);
    return list;
}

static Val shape(Call *call)
{
    const Type *type = type_of(call, call->args[0]);
    if (type_rank(type) == RANK_UNKNOWN)
        return UNKNOWN;
    return list_of_dims(call, type->dims, (size_t)type->rank);
}

static Val rank(Call *call)
{
    int32_t count = type_rank(type_of(call, call->args[0]));
    return count == RANK_UNKNOWN ? UNKNOWN : val_int(count);
}

static Val dtype(Call *call)
{
    return val_dtype(type_dtype(type_of(call, call->args[0])));
}

static Val whole_type(Call *call)
{
    const Type *type = type_of(call, call->args[0]);
    return type ? (Val){VAL_TYPE, .type = type} : UNKNOWN;
}

static Val opaque(Call *call)
{
    Val text = call->args[0];
    if (!call_string(call, &text))
        return UNKNOWN;
    if (!text.count || memchr(text.text, '\0', text.count))
        return call_fail(call, "`opaque` needs some text, without a NUL");
    return (Val){VAL_TYPE, .type = type_opaque(call->arena, val_text(text))};
}

static Val size(Call *call)
{
    Val dims = shape(call), total = val_int(1);
    if (dims.kind != VAL_LIST)
        return UNKNOWN;
    for (uint32_t i = 0; i < dims.count; i++)
        total = operators_binary(call, BINARY_MULTIPLY, total, dims.items[i]);
    return total;
}

/* What inference has followed of a value that is not constant. */
static Val contents(Call *call, const Type *type)
{
    if (!type || !type->contents)
        return UNKNOWN;
    Val list = list_of_dims(call, type->contents, (size_t)type_count(type));
    for (uint32_t i = 0; type->dtype == DTYPE_BOOL && i < list.count; i++)
        ((Val *)list.items)[i] = list.items[i].kind == VAL_INT ? val_bool(list.items[i].integer) : UNKNOWN;
    if (type->rank == 0 && list.count)
        return list.items[0];
    return list;
}

static Val value(Call *call)
{
    Val given = call->args[0];
    const Tensor *tensor = call_tensor(call, given);
    if (!tensor && given.kind == VAL_NODE)
        return contents(call, graph_type(call->graph, given.id));
    if (!tensor)
        return given;
    if (!tensor->rank)
        return call_scalar(call, given);
    return call_list(call, &given) ? given : UNKNOWN;
}

static Dim dim_in(Val size)
{
    return size.kind == VAL_DIM || size.kind == VAL_INT ? size.integer : DIM_UNKNOWN;
}

static Val likely_equal(Call *call)
{
    Dim a = dim_in(call->args[0]), b = dim_in(call->args[1]);
    bool is_likely = call->graph && dim_likely_equal(call->graph->dims, a, b);
    if (is_likely && a != b && call->read_set)
        call->read_set->trusts_names = true;
    return val_bool(is_likely);
}

static Val known(Call *call)
{
    return val_bool(val_is_known(call->args[0]));
}

static Val holds(Call *call)
{
    return val_bool(is_true(call_truth(call, call->args[0])));
}

/* The number that every element of a constant is; `none` if they differ, or there are none. */
static Val uniform(Call *call)
{
    const Tensor *tensor = call_tensor(call, call->args[0]);
    if (!tensor || !dtype_is_numeric(tensor->dtype))
        return UNKNOWN;
    size_t width = dtype_bits(tensor->dtype) / 8;
    if (!tensor->count || memcmp(tensor->data, (char *)tensor->data + width, tensor->size - width) != 0)
        return NONE;
    return val_of_element(tensor, 0);
}

static Val is_finite(Call *call)
{
    Val given = call->args[0];
    const Tensor *tensor = call_tensor(call, given);
    if (!tensor && call_number(call, &given))
        return val_bool(isfinite(val_real(given)));
    if (!tensor || !dtype_is_numeric(tensor->dtype))
        return UNKNOWN;
    if (!dtype_is_float(tensor->dtype))
        return val_bool(true);
    call->work += tensor->size / sizeof(Val);
    return val_bool(tensor_is_finite(tensor));
}

/* A dtype, or a value's. */
static DType dtype_argument(Call *call)
{
    if (call->args[0].kind == VAL_DTYPE)
        return (DType)call->args[0].integer;
    return type_dtype(type_of(call, call->args[0]));
}

static Val is_float(Call *call)
{
    DType given = dtype_argument(call);
    return given ? val_bool(dtype_is_float(given)) : UNKNOWN;
}

static Val is_integer(Call *call)
{
    DType given = dtype_argument(call);
    return given ? val_bool(dtype_is_integer(given)) : UNKNOWN;
}

static Val is_signed(Call *call)
{
    DType given = dtype_argument(call);
    return given ? val_bool(dtype_class(given) == CLASS_SIGNED) : UNKNOWN;
}

static Val bits(Call *call)
{
    DType given = dtype_argument(call);
    if (given == DTYPE_UNKNOWN || given == DTYPE_STRING)
        return UNKNOWN;
    return val_int(dtype_width(given));
}

static bool fill(Call *call, Tensor *made, Val items, size_t *next, unsigned depth)
{
    if (call_tensor(call, items))
        items = val_of_tensor(call->arena, call_tensor(call, items));
    if (items.kind != VAL_LIST) {
        if (items.kind == VAL_STRING && call->graph)
            items = val_copy(&call->graph->arena, items);
        return *next < made->count && val_store(made, (*next)++, items);
    }
    for (uint32_t i = 0; i < items.count; i++)
        if (depth > MAX_LIST_NESTING || !fill(call, made, items.items[i], next, depth + 1))
            return false;
    return true;
}

/* Eight elements end on a byte whatever their width, and the rest are copies of those. */
static bool fill_with_one(Call *call, Tensor *made, Val item)
{
    size_t stored = MIN(made->count, 8);
    if (made->count % 8 && dtype_bits(made->dtype) % 8)
        stored = made->count;
    for (size_t i = 0, next = 0; i < stored; i++)
        if (!fill(call, made, item, &next, 0) || next != i + 1)
            return false;
    if (stored == made->count)
        return true;
    for (size_t done = dtype_bits(made->dtype); done < made->size; done *= 2)
        memcpy((char *)made->data + done, made->data, MIN(done, made->size - done));
    return true;
}

static Val fill_tensor(Call *call, Tensor *made, Val items)
{
    size_t next = 0;
    if (items.kind == VAL_STRING && made->dtype != DTYPE_STRING) {
        if (items.count != made->size)
            return call_fail(call, "the tensor has %zu byte%s, not %u", made->size, plural_s(made->size), items.count);
        if (made->size)
            memcpy(made->data, items.text, made->size);
        for (size_t i = 0; made->dtype == DTYPE_BOOL && i < made->size; i++)
            ((uint8_t *)made->data)[i] = items.text[i] != 0;
    } else if (items.kind != VAL_LIST && call_scalar(call, items).kind != VAL_NODE) {
        if (!fill_with_one(call, made, items))
            return call_fail(call, "the element does not fit in %s", dtype_name(made->dtype));
    } else if (!fill(call, made, items, &next, 0) || next != made->count) {
        return call_fail(call, "the tensor needs %zu element%s that can be held in %s", made->count,
                         plural_s(made->count), dtype_name(made->dtype));
    }
    return (Val){VAL_TENSOR, .tensor = made};
}

/* Elements come as lists, nested or flat, as one number for all, or as raw bytes. With a bare dtype, the lists
 * give the shape. */
static Val tensor(Call *call)
{
    Val type = call->args[0], items = call->args[1];
    if (!val_is_known(items) || type.kind == VAL_UNKNOWN || (type.kind == VAL_TYPE && type_count(type.type) < 0))
        return UNKNOWN;
    if (type.kind != VAL_TYPE && type.kind != VAL_DTYPE)
        return call_misuse(call, "a type", type);
    int64_t nesting[MAX_LIST_NESTING];
    const int64_t *dims = nesting;
    uint32_t axes = 0;
    if (type.kind == VAL_TYPE) {
        dims = type.type->dims;
        axes = (uint32_t)type.type->rank;
    } else {
        for (Val inner = items; inner.kind == VAL_LIST && axes < MAX_LIST_NESTING; inner = val_first(inner))
            nesting[axes++] = inner.count;
    }
    DType element = dtype_argument(call);
    size_t count, bytes;
    if (!element || !tensor_measure(element, axes, dims, &count, &bytes) || bytes > MAX_TENSOR_BYTES)
        return call_fail(call, "a tensor needs a dtype, and a size of at most %d bytes", MAX_TENSOR_BYTES);
    Tensor *made = tensor_new(call->arena->heap, element, axes, dims);
    vec_push(call->arena->heap, call->tensors, made);
    call->work += bytes / sizeof(Val);
    return fill_tensor(call, made, items);
}

const Builtin builtin_facts[] = {
    {"bits", bits, 1, 1, READS_TYPES},
    {"dtype", dtype, 1, 1, READS_TYPES},
    {"holds", holds, 1, 1, 0},
    {"is_finite", is_finite, 1, 1, 0},
    {"is_float", is_float, 1, 1, READS_TYPES},
    {"is_integer", is_integer, 1, 1, READS_TYPES},
    {"is_signed_integer", is_signed, 1, 1, READS_TYPES},
    {"known", known, 1, 1, 0},
    {"likely_equal", likely_equal, 2, 2, 0},
    {"opaque", opaque, 1, 1, 0},
    {"rank", rank, 1, 1, READS_TYPES},
    {"shape", shape, 1, 1, READS_TYPES},
    {"size", size, 1, 1, READS_TYPES},
    {"tensor", tensor, 2, 2, 0},
    {"type_of", whole_type, 1, 1, READS_TYPES},
    {"uniform", uniform, 1, 1, 0},
    {"value", value, 1, 1, READS_TYPES},
    {0},
};
