#include "dialects/onnx/wire.h"

static bool fail(Wire *wire, WireFault fault)
{
    if (!wire->fault)
        wire->fault = fault;
    wire->at = wire->end;
    return false;
}

uint64_t wire_long_varint(Wire *wire)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (wire->at == wire->end)
            return fail(wire, WIRE_TRUNCATED);
        uint8_t byte = (uint8_t)*wire->at++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    return fail(wire, WIRE_MALFORMED);
}

/* One tag and its payload. The marks around a group have none. */
static inline bool read_item(Wire *wire, Field *field)
{
    uint64_t tag = wire_varint(wire), size = 0;
    field->number = (uint32_t)(tag >> 3);
    field->type = (WireType)(tag & 7);
    field->integer = 0;
    if (!field->number || tag > UINT32_MAX || field->type > WIRE_FIXED32)
        return fail(wire, WIRE_MALFORMED);
    const char *payload = wire->at;
    if (field->type == WIRE_BYTES) {
        size = wire_varint(wire);
        payload = wire->at;
    } else if (field->type == WIRE_VARINT) {
        field->integer = wire_varint(wire);
    } else if (field->type == WIRE_FIXED32) {
        size = 4;
    } else if (field->type == WIRE_FIXED64) {
        size = 8;
    }
    if (size > (uint64_t)(wire->end - wire->at))
        return fail(wire, WIRE_TRUNCATED);
    wire->at += size;
    field->bytes = (Str){payload, (size_t)(wire->at - payload)};
    return !wire->fault;
}

static bool skip_group(Wire *wire)
{
    Field inner;
    for (size_t depth = 1; depth;) {
        if (!read_item(wire, &inner))
            return false;
        depth += inner.type == WIRE_GROUP;
        depth -= inner.type == WIRE_GROUP_END;
    }
    return true;
}

bool wire_next_any(Wire *wire, Field *field)
{
    const char *start = wire->at;
    if (start == wire->end || !read_item(wire, field))
        return false;
    if (field->type == WIRE_GROUP_END)
        return fail(wire, WIRE_MALFORMED);
    if (field->type == WIRE_GROUP && !skip_group(wire))
        return false;
    field->whole = (Str){start, (size_t)(wire->at - start)};
    return true;
}

Str wire_find(Str message, uint32_t number)
{
    Str found = {0};
    Field field;
    for (Wire wire = wire_of(message); wire_next(&wire, &field);)
        if (field.number == number && field.type == WIRE_BYTES)
            found = field.bytes;
    return found;
}
