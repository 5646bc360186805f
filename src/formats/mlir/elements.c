/* Numbers, arrays and dense tensors. */
#include "formats/mlir/grammar.h"
#include "formats/mlir/parser.h"
#include "formats/mlir/reader.h"
#include "graph/signature.h"
#include "os/text.h"

/* `none` if it does not fit in 64 bits. */
static Val read_integer(Str token)
{
    bool is_negative = token.data[0] == '-';
    bool is_hex = token.length > 2U + is_negative && token.data[1 + is_negative] == 'x';
    uint64_t number = 0;
    for (size_t i = (size_t)is_negative + (is_hex ? 2 : 0); i < token.length; i++)
        if (MUL_OVERFLOWS(number, is_hex ? 16 : 10, &number) ||
            ADD_OVERFLOWS(number, (uint64_t)hex_digit(token.data[i]), &number))
            return NONE;
    if (!is_negative)
        return val_unsigned(number);
    return number <= (uint64_t)INT64_MAX + 1 ? val_int((int64_t)-number) : NONE;
}

/* A float in hexadecimal is its bits, which keeps the payload of a NaN. */
static bool store_float(Heap *heap, Tensor *tensor, size_t index, Str token)
{
    if (memchr(token.data, '.', token.length)) {
        double number;
        if (!os_read_double(token.data, &number))
            heap_exhausted(heap);
        tensor_set_float(tensor, index, number);
        return true;
    }
    Val bits = str_starts_with(token, str_of("0x")) ? read_integer(token) : NONE;
    size_t size = dtype_bits(tensor->dtype) / 8;
    if (bits.kind == VAL_NONE || (size < 8 && (uint64_t)bits.integer >> 8 * size))
        return false;
    memcpy((char *)tensor->data + index * size, &bits.integer, size);
    return true;
}

static bool store_element(Heap *heap, Tensor *tensor, size_t index, int kind, Str token)
{
    if (kind == MLIR_WORD && dtype_width(tensor->dtype) == 1 && (str_is(token, "true") || str_is(token, "false"))) {
        tensor_set_int(tensor, index, token.data[0] == 't');
        return true;
    }
    if (kind != MLIR_NUMBER || (token.data[0] == '-' && token.data[1] <= ' '))
        return false;
    if (dtype_is_float(tensor->dtype))
        return store_float(heap, tensor, index, token);
    Val number = memchr(token.data, '.', token.length) ? NONE : read_integer(token);
    if (number.kind == VAL_NONE || !signature_literal_fits(number, tensor->dtype))
        return false;
    tensor_set_int(tensor, index, number.integer);
    return true;
}

static Val scalar_of(Heap *heap, int kind, Str token, DType dtype)
{
    uint64_t room = 0;
    Tensor tensor = {dtype, .count = 1, .size = dtype_bits(dtype) / 8, .data = &room};
    return dtype && store_element(heap, &tensor, 0, kind, token) ? val_of_element(&tensor, 0) : NONE;
}

Val mlir_scalar(MlirReader *reader, Str text, DType dtype)
{
    Str token;
    int kind = mlir_scan(&text.data, &token);
    return scalar_of(reader->graph->heap, kind, token, dtype);
}

static const char *past_opening(Str text)
{
    const char *opening = memchr(text.data, '<', text.length);
    return opening ? opening + 1 : text.data + text.length;
}

Val mlir_array(MlirReader *reader, Str text)
{
    const char *cursor = past_opening(text);
    Str token;
    if (mlir_scan(&cursor, &token) != MLIR_WORD)
        return NONE;
    const Type *type = mlir_type(reader, token);
    size_t most = 1;
    for (size_t i = 0; i < text.length; i++)
        most += text.data[i] == ',';
    Val *items = arena_take(&reader->graph->arena, most, sizeof(Val));
    uint32_t count = 0;
    int kind = mlir_scan(&cursor, &token);
    for (; kind == (count ? MLIR_COMMA : MLIR_COLON) && count < most; kind = mlir_scan(&cursor, &token)) {
        kind = mlir_scan(&cursor, &token);
        items[count] = scalar_of(reader->graph->heap, kind, token, type->rank == 0 ? type->dtype : DTYPE_UNKNOWN);
        if (items[count].kind == VAL_NONE)
            return NONE;
        if (kind == MLIR_WORD)
            items[count] = val_bool(items[count].integer);
        count++;
    }
    return kind == MLIR_GREATER ? val_list(items, count) : NONE;
}

/* How many elements `"0x..."` has stored; 0 if it is no such string. Narrow integers have layouts of their own. */
static size_t store_bytes(Tensor *tensor, Str token)
{
    size_t size = dtype_bits(tensor->dtype) / 8, bytes = (token.length - 2) / 2 - 1;
    if (!size || !str_starts_with(token, str_of("\"0x")) || token.length % 2 ||
        dtype_width(tensor->dtype) != 8 * size || (bytes != tensor->size && bytes != size) || bytes > tensor->size)
        return 0;
    for (size_t i = 0; i < bytes; i++) {
        int high = hex_digit(token.data[3 + 2 * i]), low = hex_digit(token.data[4 + 2 * i]);
        if (high < 0 || low < 0)
            return 0;
        ((unsigned char *)tensor->data)[i] = (unsigned char)(high * 16 + low);
    }
    return bytes / size;
}

/* One element without brackets stands for all. */
static bool store_dense(Heap *heap, Tensor *tensor, Str text)
{
    const char *cursor = past_opening(text);
    size_t count = 0, size = dtype_bits(tensor->dtype) / 8;
    bool has_brackets = false;
    Str token;
    for (int kind; (kind = mlir_scan(&cursor, &token)) != MLIR_GREATER;) {
        has_brackets |= kind == MLIR_LBRACKET;
        if (kind == MLIR_LBRACKET || kind == MLIR_RBRACKET || kind == MLIR_COMMA)
            continue;
        if (kind == MLIR_STRING && !count)
            count = store_bytes(tensor, token);
        else if (count < tensor->count && store_element(heap, tensor, count, kind, token))
            count++;
        else
            return false;
        if (!count)
            return false;
    }
    for (; count && !has_brackets && count < tensor->count; count++)
        memcpy((char *)tensor->data + count * size, tensor->data, size);
    return count == tensor->count;
}

Tensor *mlir_tensor(MlirReader *reader, Str text, const Type *type)
{
    Heap *heap = reader->graph->heap;
    size_t count, size;
    if (!type_dtype(type) || type_count(type) < 0 ||
        !tensor_measure(type->dtype, (uint32_t)type->rank, type->dims, &count, &size))
        return NULL;
    if (count > text.length) {
        if (size > reader->spare_bytes)
            return NULL;
        reader->spare_bytes -= size;
    }
    Tensor *tensor = tensor_new(heap, type->dtype, (uint32_t)type->rank, type->dims);
    Str token;
    int kind = mlir_scan(&(const char *){text.data}, &token);
    bool is_dense = kind == MLIR_WORD && str_starts_with(token, str_of("dense<"));
    if (is_dense ? store_dense(heap, tensor, token) : !type->rank && store_element(heap, tensor, 0, kind, token))
        return tensor;
    tensor_release(heap, tensor);
    return NULL;
}
