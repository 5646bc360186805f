#include "dialects/onnx/schema/coerce.h"

#include <math.h>

#include "dialects/onnx/schema/named.h"

Tensor *coerce_tensor_in(const Graph *graph, Val value)
{
    if (value.kind == VAL_TENSOR)
        return value.tensor;
    if (value.kind == VAL_NODE)
        return graph_constant(graph, value.id);
    return NULL;
}

static Val as_integer(Val value, const char *key)
{
    if (value.kind == VAL_FLOAT && fabs(value.real) < 0x1p53 && value.real == trunc(value.real))
        return facts_integer(key, (int64_t)value.real);
    if (value.kind == VAL_INT || value.kind == VAL_BOOL || value.kind == VAL_DTYPE)
        return facts_integer(key, value.integer);
    return UNKNOWN;
}

static Val as_float(Val value)
{
    if (!val_is_number(value))
        return UNKNOWN;
    double rounded = dtype_round(DTYPE_F32, val_real(value));
    if (isinf(rounded) && !isinf(val_real(value)))
        return UNKNOWN;
    return val_stored_float(rounded, DTYPE_F32);
}

/* The tensor attributes of operators other than `Constant` have rank 1. A new one lives as long as the heap. */
static Val as_tensor(Graph *graph, Val value)
{
    Tensor *tensor = coerce_tensor_in(graph, value);
    if (!tensor && value.kind != VAL_NODE)
        tensor = val_to_tensor(&graph->arena, value, DTYPE_UNKNOWN, DTYPE_F32);
    if (tensor && tensor->count == 1 && tensor->rank != 1)
        tensor = tensor_reshaped(graph->heap, tensor, 1, (int64_t[]){1});
    return tensor ? (Val){VAL_TENSOR, .tensor = tensor} : UNKNOWN;
}

static Val as_item(Graph *graph, Val value, AttrKind kind, const char *key)
{
    if (kind == ATTR_TENSOR)
        return as_tensor(graph, value);
    if (value.kind == VAL_LIST && value.count == 1)
        value = value.items[0];
    const Tensor *tensor = coerce_tensor_in(graph, value);
    if (tensor)
        value = tensor->count == 1 ? val_of_element(tensor, 0) : UNKNOWN;
    switch (kind) {
    case ATTR_INT: return as_integer(value, key);
    case ATTR_FLOAT: return as_float(value);
    default: return coerce_kind_of(value) == kind ? value : UNKNOWN;
    }
}

Val coerce_attr(Graph *graph, Arena *scratch, Val value, AttrKind kind, const char *key)
{
    AttrKind item_kind = schema_item_kind(kind);
    if (value.kind == VAL_PARAMETER || value.kind == VAL_OPAQUE)
        return value;
    if (item_kind == kind)
        return as_item(graph, value, kind, key);
    const Tensor *tensor = coerce_tensor_in(graph, value);
    if (tensor)
        value = named_contents(scratch, tensor);
    Val list = value.kind == VAL_LIST ? value : val_list(&value, 1);
    Val *items = arena_new(scratch, Val, list.count);
    for (uint32_t i = 0; i < list.count; i++) {
        items[i] = as_item(graph, list.items[i], item_kind, key);
        if (items[i].kind == VAL_UNKNOWN)
            return UNKNOWN;
    }
    return val_list(items, list.count);
}

static AttrKind list_kind(Val list)
{
    AttrKind kind = ATTR_INT;
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.items[i].kind == VAL_LIST)
            return ATTR_UNDEFINED;
        AttrKind item = coerce_kind_of(list.items[i]);
        bool mixes_numbers = (item == ATTR_INT && kind == ATTR_FLOAT) || (item == ATTR_FLOAT && kind == ATTR_INT);
        if (!item || (i && item != kind && !mixes_numbers))
            return ATTR_UNDEFINED;
        kind = mixes_numbers ? ATTR_FLOAT : item;
    }
    return kind == ATTR_TYPE_PROTO ? ATTR_TYPE_PROTOS : (AttrKind)(kind - ATTR_FLOAT + ATTR_FLOATS);
}

AttrKind coerce_kind_of(Val value)
{
    switch (value.kind) {
    case VAL_BOOL:
    case VAL_DTYPE:
    case VAL_INT: return ATTR_INT;
    case VAL_FLOAT: return ATTR_FLOAT;
    case VAL_STRING: return ATTR_STRING;
    case VAL_TENSOR: return ATTR_TENSOR;
    case VAL_REGION: return ATTR_GRAPH;
    case VAL_TYPE: return ATTR_TYPE_PROTO;
    case VAL_LIST: return list_kind(value);
    default: return ATTR_UNDEFINED;
    }
}

DType coerce_dtype_of(Val literal)
{
    switch (literal.kind) {
    case VAL_BOOL: return DTYPE_BOOL;
    case VAL_UINT: return DTYPE_U64;
    case VAL_FLOAT: return DTYPE_F32;
    case VAL_STRING: return DTYPE_STRING;
    case VAL_LIST:
        for (uint32_t i = 0; i < literal.count; i++) {
            DType dtype = coerce_dtype_of(literal.items[i]);
            if (dtype != DTYPE_I64)
                return dtype;
        }
        return DTYPE_I64;
    default: return DTYPE_I64;
    }
}

Tensor *coerce_constant(Graph *graph, const Attr *attr)
{
    static const struct {
        char name[14];
        uint8_t dtype;
        bool is_list;
    } forms[] = {
        {"value_float", DTYPE_F32, false}, {"value_floats", DTYPE_F32, true},     {"value_int", DTYPE_I64, false},
        {"value_ints", DTYPE_I64, true},   {"value_string", DTYPE_STRING, false}, {"value_strings", DTYPE_STRING, true},
    };
    if (strcmp(attr->name, "value") == 0) {
        Tensor *tensor = coerce_tensor_in(graph, attr->value);
        if (tensor)
            return tensor_retain(tensor);
        return val_to_tensor(&graph->arena, attr->value, DTYPE_UNKNOWN, DTYPE_F32);
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (strcmp(attr->name, forms[i].name) == 0 && forms[i].is_list == (attr->value.kind == VAL_LIST))
            return val_to_tensor(&graph->arena, attr->value, (DType)forms[i].dtype, DTYPE_F32);
    return NULL;
}
