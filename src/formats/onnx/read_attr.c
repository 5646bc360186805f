/* AttributeProto. */
#include "dialects/onnx/schema/facts.h"
#include "formats/onnx/reader.h"

static uint32_t attr_number(Reader *reader, Str name)
{
    uint32_t *place = strmap_at(reader->heap, &reader->attr_names, name);
    if (!*place) {
        if (!name.length || memchr(name.data, '\0', name.length))
            read_fail(reader, "an attribute has the impossible name `%s`", read_shown(reader, name));
        vec_push(reader->heap, &reader->attr_texts, arena_str(reader->arena, name).data);
        vec_push(reader->heap, &reader->attr_seen, 0);
        *place = (uint32_t)reader->attr_texts.count;
    }
    return *place - 1;
}

const char *read_attr_name(Reader *reader, Str name)
{
    uint32_t number = attr_number(reader, name);
    return reader->attr_texts.items[number];
}

void read_require_distinct(Reader *reader, const Attr *attrs, uint32_t count, Str owner)
{
    reader->attr_lists++;
    for (uint32_t i = 0; count > 1 && i < count; i++) {
        uint32_t number = attr_number(reader, str_of(attrs[i].name));
        if (reader->attr_seen.items[number] == reader->attr_lists)
            read_fail(reader, "`%s` has the attribute `%s` twice", read_shown(reader, owner),
                      read_shown(reader, str_of(attrs[i].name)));
        reader->attr_seen.items[number] = reader->attr_lists;
    }
}

static Val float_at(const char *bytes)
{
    float number;
    memcpy(&number, bytes, sizeof number);
    return val_stored_float(number, DTYPE_F32);
}

/* Unknown if the engine cannot model it. */
static Val read_item(Reader *reader, Scope *scope, AttrSource *source, Str bytes)
{
    switch (schema_item_kind(source->kind)) {
    case ATTR_STRING: return val_string(bytes);
    case ATTR_TENSOR: {
        const TensorSource *stored = read_tensor(reader, bytes);
        source->is_verbatim &= !stored->is_external;
        if (!stored->tensor)
            return UNKNOWN;
        return (Val){VAL_TENSOR, .tensor = stored->tensor};
    }
    case ATTR_GRAPH:
        if (!scope)
            return UNKNOWN;
        source->is_verbatim = false;
        return val_id(VAL_REGION, read_scope(reader, bytes, REGION_NESTED, scope)->region);
    case ATTR_TYPE_PROTO: {
        const Type *type = read_type(reader, bytes);
        return type ? (Val){VAL_TYPE, .type = type} : UNKNOWN;
    }
    default: read_sparse(reader, bytes); return UNKNOWN;
    }
}

static Val read_numbers(Reader *reader, const AttrSource *source)
{
    assert(source->kind == ATTR_INTS || source->kind == ATTR_FLOATS);
    Field field;
    reader->numbers.count = 0;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);) {
        if (field.number != fields_of_attribute(source->kind))
            continue;
        if (source->kind == ATTR_INTS) {
            read_varints(reader, &field);
            continue;
        }
        Str floats = read_packed(reader, &field, WIRE_FIXED32);
        for (size_t i = 0; i < floats.length; i += sizeof(float))
            vec_push(reader->heap, &reader->numbers, floats.data + i - source->bytes.data);
    }
    /* For floats, `numbers` says where they lie. */
    Val *items = arena_new(reader->arena, Val, reader->numbers.count);
    for (size_t i = 0; i < reader->numbers.count; i++) {
        int64_t number = reader->numbers.items[i];
        items[i] = source->kind == ATTR_INTS ? val_int(number) : float_at(source->bytes.data + number);
    }
    return val_list(items, reader->numbers.count);
}

static Val read_list(Reader *reader, Scope *scope, AttrSource *source)
{
    uint32_t number = fields_of_attribute(source->kind), count = 0;
    Val *items = arena_new(reader->arena, Val, read_count(reader, source->bytes, number));
    Field field;
    for (Wire wire = wire_of(source->bytes); read_next(reader, &wire, &field);)
        if (field.number == number)
            items[count++] = read_item(reader, scope, source, read_bytes(reader, &field));
    Val list = val_list(items, count);
    return val_is_known(list) ? list : UNKNOWN;
}

/* `stored` is the last field that holds a value of the attribute's kind, or one that holds its default. */
static Val read_value(Reader *reader, Scope *scope, AttrSource *source, const Field *stored)
{
    switch (source->kind) {
    case ATTR_UNDEFINED: return UNKNOWN;
    case ATTR_INT: return facts_integer(source->name, read_integer(reader, stored));
    case ATTR_FLOAT:
        if (stored->type != WIRE_FIXED32)
            read_fail_at(reader, stored->whole.data);
        return float_at(stored->bytes.data);
    case ATTR_STRING: return val_string(read_bytes(reader, stored));
    case ATTR_INTS:
    case ATTR_FLOATS: return read_numbers(reader, source);
    default: break;
    }
    if (schema_item_kind(source->kind) != source->kind)
        return read_list(reader, scope, source);
    Str message = read_only(reader, source->bytes, fields_of_attribute(source->kind));
    if (!message.data)
        return UNKNOWN;
    return read_item(reader, scope, source, message);
}

static AttrKind kind_stored_in(uint32_t number)
{
    for (unsigned kind = ATTR_FLOAT; kind < ATTR_KIND_COUNT; kind++)
        if (fields_of_attribute(kind) == number)
            return (AttrKind)kind;
    return ATTR_UNDEFINED;
}

Attr read_attr(Reader *reader, Scope *scope, Str message)
{
    Str name = str_of(""), reference = {0};
    uint64_t stated = 0;
    AttrKind found = ATTR_UNDEFINED;
    Field field, stored[ATTR_KIND_COUNT] = {0};
    stored[ATTR_INT] = (Field){.type = WIRE_VARINT};
    stored[ATTR_FLOAT] = (Field){.type = WIRE_FIXED32, .bytes = {"\0\0\0\0", sizeof(float)}};
    stored[ATTR_STRING] = (Field){.type = WIRE_BYTES, .bytes = str_of("")};
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number == ATTRIBUTE_NAME) {
            name = read_bytes(reader, &field);
        } else if (field.number == ATTRIBUTE_KIND) {
            stated = (uint64_t)read_integer(reader, &field);
        } else if (field.number == ATTRIBUTE_REFERENCE) {
            reference = read_bytes(reader, &field);
        } else if (kind_stored_in(field.number)) {
            found = kind_stored_in(field.number);
            stored[found] = field;
        }
    }
    /* The oldest files do not state the kind. */
    AttrKind kind = found;
    if (stated)
        kind = stated < ATTR_KIND_COUNT ? (AttrKind)stated : ATTR_UNDEFINED;
    AttrSource *source = arena_new(reader->arena, AttrSource, 1);
    *source = (AttrSource){message, read_attr_name(reader, name), .kind = kind, .is_verbatim = true};
    if (reference.length)
        source->value = (Val){VAL_PARAMETER, (uint32_t)reference.length, .text = reference.data};
    else
        source->value = read_value(reader, scope, source, &stored[kind]);
    if (source->value.kind == VAL_UNKNOWN && !source->is_verbatim)
        read_fail(reader, "the attribute `%s` mixes external tensors with unknown ones", read_shown(reader, name));
    if (source->value.kind == VAL_UNKNOWN)
        source->value = (Val){VAL_OPAQUE, .opaque = source};
    return (Attr){source->name, source->value, source};
}
