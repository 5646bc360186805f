#include "base/serialize.h"

#include "base/hash.h"
#include "base/source_digest.h"
#include <assert.h>

void serialize_number(Writer *out, uint64_t number)
{
    writer_bytes(out, &number, sizeof number);
}

void serialize_text(Writer *out, Str text)
{
    serialize_number(out, text.data ? text.length + 1 : 0);
    if (!text.data)
        return;
    writer_str(out, text);
    writer_char(out, '\0');
}

void serialize_string(Writer *out, const char *string)
{
    serialize_text(out, string ? str_of(string) : (Str){0});
}

static uint64_t checksum(Str contents, const char *kind)
{
    uint64_t format = hash_mix(hash_bytes(source_digest, strlen(source_digest)), hash_bytes(kind, strlen(kind)));
    return hash_mix(hash_mix(format, sizeof(void *)), hash_bytes(contents.data, contents.length));
}

Str serialize_seal(Writer *out, const char *kind)
{
    serialize_number(out, checksum(writer_contents(out), kind));
    return writer_contents(out);
}

bool deserialize_open(Str *message, const char *kind)
{
    if (message->length < sizeof(uint64_t))
        return false;
    message->length -= sizeof(uint64_t);
    return deserialize_number(&(Str){message->data + message->length, sizeof(uint64_t)}) == checksum(*message, kind);
}

void deserialize_bytes(Str *message, void *item, size_t size)
{
    assert(size <= message->length);
    memcpy(item, message->data, size);
    *message = (Str){message->data + size, message->length - size};
}

uint64_t deserialize_number(Str *message)
{
    uint64_t number;
    deserialize_bytes(message, &number, sizeof number);
    return number;
}

Str deserialize_text(Str *message)
{
    size_t size = (size_t)deserialize_number(message);
    assert(size <= message->length);
    Str text = size ? (Str){message->data, size - 1} : (Str){0};
    *message = (Str){message->data + size, message->length - size};
    return text;
}
