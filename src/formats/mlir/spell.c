/* Types and literals in MLIR's syntax. */
#include <math.h>

#include "formats/mlir/writer.h"
#include "formats/text/text.h"
#include "graph/signature.h"

void mlir_refuse(MlirWriter *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!writer->fault)
        writer->fault = arena_vprintf(&writer->graph->arena, format, arguments);
    va_end(arguments);
}

void mlir_spell_string(Writer *out, Str text)
{
    writer_char(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            writer_printf(out, "\\%02X", byte);
        else
            writer_char(out, text.data[i]);
    }
    writer_char(out, '"');
}

void mlir_spell_dtype(MlirWriter *writer, DType dtype)
{
    if (!dtype_is_numeric(dtype))
        mlir_refuse(writer, "it has no type for the dtype `%s`", dtype_name(dtype));
    else if (dtype == DTYPE_BOOL)
        writer_text(writer->out, "i1");
    else if (dtype_class(dtype) == CLASS_UNSIGNED)
        writer_printf(writer->out, "ui%u", dtype_width(dtype));
    else
        writer_text(writer->out, dtype_name(dtype));
}

static void spell_shaped(MlirWriter *writer, const char *keyword, DType dtype, uint32_t rank, const Dim *dims)
{
    writer_printf(writer->out, "%s<", keyword);
    for (uint32_t i = 0; i < rank; i++) {
        if (dim_is_number(dims[i]))
            writer_int(writer->out, dims[i]);
        else
            writer_char(writer->out, '?');
        writer_char(writer->out, 'x');
    }
    mlir_spell_dtype(writer, dtype);
    writer_char(writer->out, '>');
}

/* Graph text may leave the rank of a scalar out. */
void mlir_spell_type(MlirWriter *writer, const Type *type)
{
    if (type && type->spelling)
        writer_text(writer->out, type->spelling);
    else if (!type_dtype(type))
        mlir_refuse(writer, "the type of a value is not known");
    else if (type->rank <= 0)
        mlir_spell_dtype(writer, type->dtype);
    else
        spell_shaped(writer, "tensor", type->dtype, (uint32_t)type->rank, type->dims);
}

/* MLIR wants a point in each float, and the bits of one that is not finite. */
static void spell_float(MlirWriter *writer, const Tensor *tensor, size_t index)
{
    size_t size = dtype_bits(tensor->dtype) / 8;
    if (!isfinite(tensor_float(tensor, index))) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)tensor->data + index * size, size);
        writer_printf(writer->out, "0x%llX", (unsigned long long)bits);
        return;
    }
    Writer text = writer_to_memory(writer->graph->heap);
    text_write_value(writer->graph, NULL, &text, val_of_element(tensor, index));
    const char *digits = writer_contents(&text).data;
    size_t length = strcspn(digits, "e");
    writer_printf(writer->out, "%.*s%s%s", (int)length, digits, strchr(digits, '.') ? "" : ".0", digits + length);
    writer_free(&text);
}

void mlir_spell_element(MlirWriter *writer, const Tensor *tensor, size_t index)
{
    if (dtype_is_float(tensor->dtype))
        spell_float(writer, tensor, index);
    else if (!dtype_is_numeric(tensor->dtype))
        mlir_refuse(writer, "it has no constants of the dtype `%s`", dtype_name(tensor->dtype));
    else if (tensor->dtype == DTYPE_BOOL || tensor->dtype == dtype_integer(1, true))
        writer_text(writer->out, tensor_int(tensor, index) ? "true" : "false");
    else
        text_write_value(writer->graph, NULL, writer->out, val_of_element(tensor, index));
}

void mlir_spell_number(MlirWriter *writer, Val number, DType dtype)
{
    uint64_t room = 0;
    Tensor tensor = {dtype, .count = 1, .size = dtype_bits(dtype) / 8, .data = &room};
    if (dtype_is_integer(dtype) && val_is_number(number) && number.kind != VAL_FLOAT &&
        signature_literal_fits(number, dtype))
        number = val_wrapped((uint64_t)number.integer, dtype);
    if (dtype_is_numeric(dtype) && val_store(&tensor, 0, number))
        mlir_spell_element(writer, &tensor, 0);
    else
        mlir_refuse(writer, "an attribute does not fit in %s", dtype_name(dtype));
}

/* How many rows, from the innermost outward, start at this element. */
static uint32_t rows_starting(const Tensor *tensor, size_t index)
{
    uint32_t count = 0;
    for (; count < tensor->rank && index % (size_t)tensor->dims[tensor->rank - 1 - count] == 0; count++)
        index /= (size_t)tensor->dims[tensor->rank - 1 - count];
    return count;
}

void mlir_spell_dense(MlirWriter *writer, const Tensor *tensor, const char *keyword)
{
    Writer *out = writer->out;
    size_t size = dtype_bits(tensor->dtype) / 8;
    bool is_splat = tensor->count && memcmp(tensor->data, (char *)tensor->data + size, tensor->size - size) == 0;
    writer_text(out, "dense<");
    if (is_splat)
        mlir_spell_element(writer, tensor, 0);
    for (size_t i = 0; !is_splat && i < tensor->count; i++) {
        writer_text(out, i ? ", " : "");
        for (uint32_t rows = rows_starting(tensor, i); rows; rows--)
            writer_char(out, '[');
        mlir_spell_element(writer, tensor, i);
        for (uint32_t rows = rows_starting(tensor, i + 1); rows; rows--)
            writer_char(out, ']');
    }
    writer_text(out, "> : ");
    spell_shaped(writer, keyword, tensor->dtype, tensor->rank, tensor->dims);
}
