/* TensorProto. Elements stay in the file, unless they are stored as varints or in pieces. */
#include "formats/onnx/reader.h"

typedef struct Header {
    int64_t dtype;
    Str raw;
    bool is_segment;
} Header;

/* Leaves the dimensions in `numbers`. */
static Header read_header(Reader *reader, TensorSource *source)
{
    Header header = {0};
    Field field;
    reader->numbers.count = 0;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);) {
        switch (field.number) {
        case TENSOR_DIMS: read_varints(reader, &field); break;
        case TENSOR_DTYPE: header.dtype = read_integer(reader, &field); break;
        case TENSOR_SEGMENT: header.is_segment = true; break;
        case TENSOR_NAME: source->name = read_bytes(reader, &field); break;
        case TENSOR_RAW: header.raw = read_bytes(reader, &field); break;
        case TENSOR_LOCATION: source->is_external = read_integer(reader, &field) == LOCATION_EXTERNAL; break;
        default: break;
        }
    }
    return header;
}

static _Noreturn void fail_size(Reader *reader, const TensorSource *source, size_t has, size_t needs, const char *unit)
{
    read_fail(reader, "tensor `%s` holds %zu %s%s, but its shape needs %zu", read_shown(reader, source->name), has,
              unit, plural_s(has), needs);
}

static void *read_floats(Reader *reader, const TensorSource *source, uint32_t number)
{
    WireType type = number == TENSOR_FLOATS ? WIRE_FIXED32 : WIRE_FIXED64;
    size_t size = 0;
    Str piece = {0};
    Field field;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);) {
        if (field.number == number) {
            piece = read_packed(reader, &field, type);
            size += piece.length;
        }
    }
    if (size != source->tensor->size)
        fail_size(reader, source, size, source->tensor->size, "byte");
    if (size && piece.length == size)
        return (void *)piece.data;
    char *data = arena_new(reader->arena, char, size), *end = data;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);) {
        if (field.number == number) {
            memcpy(end, field.bytes.data, field.bytes.length);
            end += field.bytes.length;
        }
    }
    return data;
}

static void *read_strings(Reader *reader, const TensorSource *source)
{
    size_t count = read_count(reader, source->bytes, TENSOR_STRINGS);
    if (count != source->tensor->count)
        fail_size(reader, source, count, source->tensor->count, "strings");
    Str *strings = arena_new(reader->arena, Str, count), *next = strings;
    Field field;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);)
        if (field.number == TENSOR_STRINGS)
            *next++ = read_bytes(reader, &field);
    return strings;
}

static size_t count_varints(Reader *reader, Str message, uint32_t number)
{
    size_t count = 0;
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number != number)
            continue;
        Str items = read_packed(reader, &field, WIRE_VARINT);
        for (size_t i = 0; i < items.length; i++)
            count += !(items.data[i] & 0x80);
    }
    return count;
}

static void store_bits(uint8_t *data, size_t index, unsigned bits, uint64_t item)
{
    if (bits % 8 == 0) {
        memcpy(data + index * (bits / 8), &item, bits / 8);
        return;
    }
    for (size_t bit = 0, at = index * bits; bit < bits; bit++, at++)
        data[at / 8] |= (uint8_t)((item >> bit & 1) << at % 8);
}

/* Elements of 2 and 4 bits come packed, a byte to each varint. */
static void *read_integers(Reader *reader, const TensorSource *source, uint32_t number)
{
    const Tensor *tensor = source->tensor;
    unsigned bits = dtype_bits(tensor->dtype);
    size_t needed = tensor->count;
    if (bits <= 4) {
        bits = 8;
        needed = tensor->size;
    }
    size_t count = count_varints(reader, source->bytes, number);
    if (count != needed)
        fail_size(reader, source, count, needed, "number");
    uint8_t *data = arena_new(reader->arena, uint8_t, tensor->size);
    size_t index = 0;
    Field field;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);) {
        if (field.number != number)
            continue;
        Wire items = wire_of(field.bytes);
        while (items.at != items.end) {
            uint64_t item = wire_varint(&items);
            assert(index < count || items.fault);
            store_bits(data, index++, bits, tensor->dtype == DTYPE_BOOL ? item != 0 : item);
        }
        if (items.fault)
            read_fail_at(reader, field.whole.data);
    }
    return data;
}

static void *read_elements(Reader *reader, const TensorSource *source, Str raw)
{
    const Tensor *tensor = source->tensor;
    if (tensor->dtype == DTYPE_STRING)
        return read_strings(reader, source);
    if (source->is_external)
        return (void *)read_external(reader, source, tensor->size);
    if (raw.length && raw.length != tensor->size)
        fail_size(reader, source, raw.length, tensor->size, "byte");
    if (raw.length)
        return (void *)raw.data;
    switch (tensor->dtype) {
    case DTYPE_F32:
    case DTYPE_C64: return read_floats(reader, source, TENSOR_FLOATS);
    case DTYPE_F64:
    case DTYPE_C128: return read_floats(reader, source, TENSOR_DOUBLES);
    case DTYPE_I64: return read_integers(reader, source, TENSOR_INT64S);
    case DTYPE_U32:
    case DTYPE_U64: return read_integers(reader, source, TENSOR_UINT64S);
    default: return read_integers(reader, source, TENSOR_INT32S);
    }
}

static _Noreturn void fail_external(Reader *reader, Str name)
{
    read_fail(reader,
              "tensor `%s` cannot have external data: that is only for dense, numeric tensors of a known dtype "
              "outside training_info",
              read_shown(reader, name));
}

TensorSource *read_tensor(Reader *reader, Str message)
{
    TensorSource *source = arena_new(reader->arena, TensorSource, 1);
    source->bytes = message;
    Header header = read_header(reader, source);
    bool is_modelled = header.dtype > 0 && header.dtype < DTYPE_COUNT && !header.is_segment;
    if (source->is_external && (!is_modelled || header.dtype == DTYPE_STRING))
        fail_external(reader, source->name);
    if (!is_modelled)
        return source;
    Tensor *tensor = source->tensor = arena_new(reader->arena, Tensor, 1);
    tensor->dtype = (DType)header.dtype;
    tensor->rank = (uint32_t)reader->numbers.count;
    tensor->dims = arena_copy(reader->arena, reader->numbers.items, tensor->rank, sizeof(int64_t));
    tensor->source = source;
    if (tensor->rank > INT32_MAX ||
        !tensor_measure(tensor->dtype, tensor->rank, tensor->dims, &tensor->count, &tensor->size))
        read_fail(reader, "tensor `%s` has a negative or impossibly large dimension", read_shown(reader, source->name));
    tensor->data = read_elements(reader, source, header.raw);
    return source;
}

void read_require_inline(Reader *reader, Str tensor)
{
    TensorSource source = {.bytes = tensor};
    read_header(reader, &source);
    if (source.is_external)
        fail_external(reader, source.name);
}

TensorSource *read_sparse(Reader *reader, Str message)
{
    Str values = read_only(reader, message, SPARSE_VALUES);
    read_require_inline(reader, values);
    read_require_inline(reader, read_only(reader, message, SPARSE_INDICES));
    TensorSource *source = arena_new(reader->arena, TensorSource, 1);
    *source = (TensorSource){.bytes = message, .name = wire_find(values, TENSOR_NAME), .is_sparse = true};
    return source;
}
