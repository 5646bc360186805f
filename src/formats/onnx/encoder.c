#include "formats/onnx/encoder.h"

#include "dialects/onnx/wire.h"

enum { MIN_BORROWED = 512, MORE = 0x80 };

static void put_tag(Encoder *encoder, uint32_t field, WireType type)
{
    writer_varint(&encoder->buffer, field << 3 | type);
}

static void put_bytes(Encoder *encoder, Str bytes)
{
    if (bytes.length < MIN_BORROWED) {
        writer_str(&encoder->buffer, bytes);
    } else {
        vec_push(encoder->buffer.heap, &encoder->splices, (Splice){encoder->buffer.length, bytes.data, bytes.length});
        encoder->spliced += bytes.length;
    }
}

void encoder_integer(Encoder *encoder, uint32_t field, int64_t number)
{
    put_tag(encoder, field, WIRE_VARINT);
    writer_varint(&encoder->buffer, (uint64_t)number);
}

void encoder_float(Encoder *encoder, uint32_t field, float number)
{
    put_tag(encoder, field, WIRE_FIXED32);
    writer_bytes(&encoder->buffer, &number, sizeof number);
}

void encoder_bytes(Encoder *encoder, uint32_t field, Str bytes)
{
    put_tag(encoder, field, WIRE_BYTES);
    writer_varint(&encoder->buffer, bytes.length);
    put_bytes(encoder, bytes);
}

static void copy_fields(Encoder *encoder, Str message, uint32_t fields, bool are_wanted)
{
    Field field;
    for (Wire wire = wire_of(message); wire_next(&wire, &field);)
        if ((field.number < 32 && fields >> field.number & 1) == are_wanted)
            put_bytes(encoder, field.whole);
}

void encoder_copy_only(Encoder *encoder, Str message, uint32_t fields)
{
    copy_fields(encoder, message, fields, true);
}

void encoder_copy_except(Encoder *encoder, Str message, uint32_t fields)
{
    copy_fields(encoder, message, fields, false);
}

/* The buffer gets the first byte of the length, which for most messages is all of it. */
OpenMessage encoder_open(Encoder *encoder, uint32_t field)
{
    put_tag(encoder, field, WIRE_BYTES);
    writer_char(&encoder->buffer, 0);
    vec_push(encoder->buffer.heap, &encoder->splices, (Splice){.at = encoder->buffer.length});
    return (OpenMessage){encoder->splices.count - 1, encoder_size(encoder)};
}

void encoder_close(Encoder *encoder, OpenMessage message)
{
    uint64_t length = encoder_size(encoder) - message.start;
    Splice *splice = &encoder->splices.items[message.splice];
    encoder->buffer.data[splice->at - 1] = (char)(length < MORE ? length : length | MORE);
    splice->number = length >> 7;
    for (uint64_t rest = splice->number; rest; rest >>= 7)
        encoder->spliced++;
    /* A message this short holds no other splice. */
    if (length < MORE)
        encoder->splices.count--;
}

void encoder_write(const Encoder *encoder, Writer *out)
{
    const char *buffered = encoder->buffer.data ? encoder->buffer.data : "";
    size_t done = 0;
    vec_each (splice, &encoder->splices) {
        writer_bytes(out, buffered + done, splice->at - done);
        done = splice->at;
        if (splice->borrowed)
            writer_bytes(out, splice->borrowed, splice->number);
        else
            writer_varint(out, splice->number);
    }
    writer_bytes(out, buffered + done, encoder->buffer.length - done);
}

void encoder_free(Encoder *encoder)
{
    vec_free(encoder->buffer.heap, &encoder->splices);
    writer_free(&encoder->buffer);
}
