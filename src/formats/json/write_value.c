/* Strings, numbers, types, tensors and the values of attributes. */
#include <math.h>

#include "base/base64.h"
#include "base/json.h"
#include "base/utf8.h"
#include "formats/json/encoder.h"
#include "formats/text/spell.h"
#include "graph/blocks.h"

enum { MAX_LISTED_ELEMENTS = 64 };

static void write_base64(Writer *out, Str bytes)
{
    writer_text(out, "\"base64\": \"");
    base64_write(out, bytes);
    writer_char(out, '"');
}

void encode_bytes(Writer *out, Str bytes)
{
    writer_char(out, '{');
    write_base64(out, bytes);
    writer_char(out, '}');
}

void encode_text(Writer *out, Str text)
{
    if (utf8_is_valid(text))
        json_write_string(out, text);
    else
        encode_bytes(out, text);
}

static void write_tagged(Writer *out, const char *key, Str text)
{
    writer_printf(out, "{\"%s\": ", key);
    encode_text(out, text);
    writer_char(out, '}');
}

/* Numbers */

/* JSON has no such number, or a language whose numbers are all doubles would change it. */
static bool needs_quotes(Val number)
{
    const int64_t exact = INT64_C(1) << 53;
    if (number.kind == VAL_FLOAT)
        return !isfinite(number.real) || (number.real == 0 && signbit(number.real));
    return number.kind == VAL_UINT || number.integer > exact || number.integer < -exact;
}

static void write_number(Writer *out, Val number)
{
    const char *quote = needs_quotes(number) ? "\"" : "";
    writer_text(out, quote);
    if (number.kind == VAL_FLOAT && isnan(number.real))
        writer_text(out, "NaN");
    else if (number.kind == VAL_FLOAT && isinf(number.real))
        writer_text(out, number.real < 0 ? "-Infinity" : "Infinity");
    else
        spell_value(&(ValuePrinter){.out = out}, number);
    writer_text(out, quote);
}

/* Types */

static void write_dim(Graph *graph, Writer *out, Dim dim)
{
    if (dim_is_number(dim) && dim >= 0) {
        writer_int(out, dim);
    } else if (dim_is_number(dim) || dim_is_anonymous(graph->dims, dim)) {
        writer_text(out, "null");
    } else {
        Writer formula = writer_to_memory(graph->heap);
        dim_write(&formula, graph->dims, dim);
        encode_text(out, writer_contents(&formula));
        writer_free(&formula);
    }
}

/* The members that a tensor and its type share. */
static void write_layout(Graph *graph, Writer *out, const Type *type)
{
    if (type->dtype) {
        writer_text(out, "\"dtype\": ");
        json_write_text(out, dtype_name(type->dtype));
    }
    if (type->rank == RANK_UNKNOWN)
        return;
    spell_comma(out, type->dtype != DTYPE_UNKNOWN);
    writer_text(out, "\"shape\": [");
    for (int32_t i = 0; i < type->rank; i++) {
        spell_comma(out, (size_t)i);
        write_dim(graph, out, type->dims[i]);
    }
    writer_char(out, ']');
}

static void write_type_members(Graph *graph, Writer *out, const Type *type)
{
    if (type->spelling || type->kind == TYPE_OPAQUE) {
        writer_text(out, "\"opaque\": ");
        encode_text(out, str_of(type->spelling ? type->spelling : ""));
    } else if (type->kind == TYPE_TENSOR) {
        write_layout(graph, out, type);
    } else if (type->kind == TYPE_SPARSE) {
        writer_text(out, "\"sparse\": {");
        write_layout(graph, out, type);
        writer_char(out, '}');
    } else {
        writer_printf(out, "\"%s\": ", TYPE_KIND_NAMES[type->kind]);
        encode_type(graph, out, type->element);
        if (type->kind == TYPE_MAP && type->dtype)
            writer_printf(out, ", \"keys\": \"%s\"", dtype_name(type->dtype));
    }
}

void encode_type(Graph *graph, Writer *out, const Type *type)
{
    writer_char(out, '{');
    if (type)
        write_type_members(graph, out, type);
    writer_char(out, '}');
}

/* Tensors */

/* Only bytes keep the sign and the payload of a NaN. */
static bool has_unusual_nan(const Tensor *tensor)
{
    uint64_t bits = 0;
    Tensor usual = {tensor->dtype, .count = 1, .size = dtype_bits(tensor->dtype) / 8, .data = &bits};
    tensor_set_float(&usual, 0, NAN);
    for (size_t i = 0; i < tensor->count; i++)
        if (isnan(tensor_float(tensor, i)) &&
            memcmp((const char *)tensor->data + i * usual.size, &bits, usual.size) != 0)
            return true;
    return false;
}

static bool is_listed(const Tensor *tensor)
{
    DType dtype = tensor->dtype;
    if (dtype == DTYPE_STRING || (dtype >= DTYPE_ODD && dtype_width(dtype) != 64))
        return true;
    if (dtype_class(dtype) == CLASS_OPAQUE || tensor->count > MAX_LISTED_ELEMENTS)
        return false;
    return !dtype_is_float(dtype) || !has_unusual_nan(tensor);
}

static void write_elements(Writer *out, const Tensor *tensor)
{
    writer_text(out, "\"data\": [");
    for (size_t i = 0; i < tensor->count; i++) {
        spell_comma(out, i);
        if (tensor->dtype == DTYPE_STRING)
            encode_text(out, tensor_string(tensor, i));
        else
            write_number(out, val_of_element(tensor, i));
    }
    writer_char(out, ']');
}

void encode_tensor(Graph *graph, Writer *out, const Tensor *tensor)
{
    writer_char(out, '{');
    write_layout(graph, out, &(Type){TYPE_TENSOR, tensor->dtype, (int32_t)tensor->rank, .dims = tensor->dims});
    writer_text(out, ", ");
    if (is_listed(tensor))
        write_elements(out, tensor);
    else
        write_base64(out, (Str){tensor->data, tensor->size});
    writer_char(out, '}');
}

/* Values */

static void write_number_value(Writer *out, Val number)
{
    if (needs_quotes(number))
        writer_text(out, "{\"number\": ");
    write_number(out, number);
    if (needs_quotes(number))
        writer_char(out, '}');
}

static void write_type_value(Graph *graph, Writer *out, const Type *type)
{
    if (type && type->spelling) {
        encode_type(graph, out, type);
        return;
    }
    writer_text(out, "{\"type\": ");
    encode_type(graph, out, type);
    writer_char(out, '}');
}

static void write_list(Graph *graph, Writer *out, Val list)
{
    writer_char(out, '[');
    for (uint32_t i = 0; i < list.count; i++) {
        spell_comma(out, i);
        encode_value(graph, out, list.items[i]);
    }
    writer_char(out, ']');
}

void encode_value(Graph *graph, Writer *out, Val value)
{
    switch (value.kind) {
    case VAL_NONE: writer_text(out, "null"); break;
    case VAL_BOOL:
    case VAL_INT:
    case VAL_UINT:
    case VAL_FLOAT: write_number_value(out, value); break;
    case VAL_STRING: encode_text(out, val_text(value)); break;
    case VAL_LIST: write_list(graph, out, value); break;
    case VAL_TYPE: write_type_value(graph, out, value.type); break;
    case VAL_TENSOR: encode_tensor(graph, out, value.tensor); break;
    case VAL_DTYPE: write_tagged(out, "dtype", str_of(dtype_name((DType)value.integer))); break;
    case VAL_OP: write_tagged(out, "op", graph->ops.ops.items[value.id].name); break;
    case VAL_BLOCK: write_tagged(out, "block", blocks_name(graph, value.id)); break;
    case VAL_PARAMETER: write_tagged(out, "parameter", val_text(value)); break;
    default: writer_text(out, ELIDED); break;
    }
}
