/* A protobuf message under construction. Large payloads are not copied, only pointed to, so its size is known before
 * any of it is written. */
#ifndef FORMATS_ONNX_ENCODER_H
#define FORMATS_ONNX_ENCODER_H

#include "base/vec.h"
#include "base/writer.h"

/* What goes between two bytes of the buffer: borrowed bytes, or else the rest of a length as a varint. */
typedef struct Splice {
    size_t at;
    const char *borrowed;
    uint64_t number; /* the count of borrowed bytes, or the varint */
} Splice;

typedef struct Encoder {
    Writer buffer;
    Vec(Splice) splices;
    uint64_t spliced; /* bytes in all splices */
} Encoder;

typedef struct OpenMessage {
    size_t splice;
    uint64_t start;
} OpenMessage;

/* For a set of field numbers, all below 32. */
#define FIELD_BIT(number) (UINT32_C(1) << (number))

static inline uint64_t encoder_size(const Encoder *encoder)
{
    return encoder->buffer.length + encoder->spliced;
}

void encoder_integer(Encoder *encoder, uint32_t field, int64_t number);
void encoder_float(Encoder *encoder, uint32_t field, float number);
/* The bytes of this and the next two must last until `encoder_write`. */
void encoder_bytes(Encoder *encoder, uint32_t field, Str bytes);
/* The fields of a well-formed message that are, or are not, in a set. */
void encoder_copy_only(Encoder *encoder, Str message, uint32_t fields);
void encoder_copy_except(Encoder *encoder, Str message, uint32_t fields);

OpenMessage encoder_open(Encoder *encoder, uint32_t field);
void encoder_close(Encoder *encoder, OpenMessage message);

void encoder_write(const Encoder *encoder, Writer *out);
void encoder_free(Encoder *encoder);

#endif
