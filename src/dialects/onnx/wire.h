/* The protobuf wire format, read in place. */
#ifndef DIALECTS_ONNX_WIRE_H
#define DIALECTS_ONNX_WIRE_H

#include <stdint.h>

#include "base/str.h"

typedef enum WireType { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, WIRE_GROUP, WIRE_GROUP_END, WIRE_FIXED32 } WireType;
typedef enum WireFault { WIRE_FINE, WIRE_TRUNCATED, WIRE_MALFORMED } WireFault;

typedef struct Wire {
    const char *at, *end;
    WireFault fault;
} Wire;

typedef struct Field {
    uint32_t number;
    WireType type;
    uint64_t integer; /* of a varint */
    Str bytes;        /* the payload, without a length before it */
    Str whole;        /* from the tag on */
} Field;

static inline Wire wire_of(Str message)
{
    return (Wire){message.data, message.length ? message.data + message.length : message.data, WIRE_FINE};
}

uint64_t wire_long_varint(Wire *wire);

/* After a fault, it gives 0 and the wire is at its end. */
static inline uint64_t wire_varint(Wire *wire)
{
    if (wire->at != wire->end && !(*wire->at & 0x80))
        return (uint64_t)*wire->at++;
    return wire_long_varint(wire);
}

bool wire_next_any(Wire *wire, Field *field);

/* False at the end, and at a fault. Most fields have a tag of one byte, then a number or a length of one. */
static inline bool wire_next(Wire *wire, Field *field)
{
    const char *at = wire->at;
    if (at == wire->end)
        return false;
    size_t left = (size_t)(wire->end - at);
    uint8_t tag = (uint8_t)at[0], next = left > 1 ? (uint8_t)at[1] : 0x80;
    if ((tag | next) & 0x80 || tag < 8)
        return wire_next_any(wire, field);
    if ((tag & 7) == WIRE_BYTES && next <= left - 2)
        *field = (Field){tag >> 3, WIRE_BYTES, 0, {at + 2, next}, {at, (size_t)next + 2}};
    else if ((tag & 7) == WIRE_VARINT)
        *field = (Field){tag >> 3, WIRE_VARINT, next, {at + 1, 1}, {at, 2}};
    else
        return wire_next_any(wire, field);
    wire->at += field->whole.length;
    return true;
}

/* The payload of the last field with this number and a length; no data if there is none. */
Str wire_find(Str message, uint32_t number);

#endif
