/* TypeProto and ValueInfoProto. */
#include "formats/onnx/reader.h"

enum { MAX_TYPE_NESTING = 32 };

/* Exporters write these for "some size", not for one size that is the same everywhere. */
static bool is_placeholder(Str name)
{
    return !name.length || str_is(name, "?") || str_is(name, "*") || str_is(name, "None") || str_is(name, "-1");
}

static Dim read_dim(Reader *reader, Str message)
{
    Dim dim = DIM_UNKNOWN;
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number != DIM_VALUE && field.number != DIM_PARAM)
            continue;
        dim = DIM_UNKNOWN;
        if (field.number == DIM_VALUE && read_integer(reader, &field) >= 0)
            dim = (Dim)field.integer;
        else if (field.number == DIM_PARAM && !is_placeholder(read_bytes(reader, &field)))
            dim = dim_named(reader->graph->dims, field.bytes);
    }
    return dim;
}

static void read_shape(Reader *reader, Str message, Type *type)
{
    reader->numbers.count = 0;
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);)
        if (field.number == SHAPE_DIM)
            vec_push(reader->heap, &reader->numbers, read_dim(reader, read_bytes(reader, &field)));
    type->rank = (int32_t)reader->numbers.count;
    type->dims = arena_copy(reader->arena, reader->numbers.items, reader->numbers.count, sizeof(Dim));
}

static DType known_dtype(uint64_t number)
{
    if (number >= DTYPE_COUNT)
        return DTYPE_UNKNOWN;
    return (DType)number;
}

static const Type *read_nested(Reader *reader, Str message, unsigned depth);

static const Type *read_of_kind(Reader *reader, TypeKind kind, Str message, unsigned depth)
{
    Type *type = arena_new(reader->arena, Type, 1);
    *type = (Type){.kind = kind, .rank = RANK_UNKNOWN};
    bool is_shaped = kind == TYPE_TENSOR || kind == TYPE_SPARSE, has_dtype = is_shaped || kind == TYPE_MAP;
    Str inner = {0};
    Field field;
    for (Wire wire = wire_of(message); kind != TYPE_OPAQUE && read_next(reader, &wire, &field);) {
        if (has_dtype && field.number == SHAPED_DTYPE)
            type->dtype = known_dtype((uint64_t)read_integer(reader, &field));
        else if (field.number == (has_dtype ? SHAPED_SHAPE : CONTAINER_ELEMENT))
            read_once(reader, &field, &inner);
    }
    if (inner.data && is_shaped)
        read_shape(reader, inner, type);
    else if (inner.data)
        type->element = read_nested(reader, inner, depth + 1);
    return type;
}

static const Type *read_nested(Reader *reader, Str message, unsigned depth)
{
    if (depth > MAX_TYPE_NESTING)
        read_fail(reader, "a type is nested more than %d deep", MAX_TYPE_NESTING);
    const Type *type = NULL;
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);)
        for (unsigned kind = TYPE_TENSOR; kind <= TYPE_OPAQUE; kind++)
            if (field.number == fields_of_type(kind))
                type = read_of_kind(reader, (TypeKind)kind, read_bytes(reader, &field), depth);
    return type;
}

const Type *read_type(Reader *reader, Str message)
{
    return read_nested(reader, message, 0);
}

ValueSource read_value_info(Reader *reader, Str message)
{
    ValueSource source = {.bytes = message};
    Str type = {0};
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number == VALUE_NAME)
            source.name = read_bytes(reader, &field);
        else if (field.number == VALUE_TYPE)
            read_once(reader, &field, &type);
    }
    source.type = read_type(reader, type);
    return source;
}
