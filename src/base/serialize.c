#include "base/serialize.h"

#include "base/hash.h"
#include "base/source_digest.h"

void wire_put_number(Writer *out, uint64_t number)
{
    writer_bytes(out, &number, sizeof number);
}

void wire_put_text(Writer *out, Str text)
{
    wire_put_number(out, text.data ? text.length + 1 : 0);
    if (!text.data)
        return;
    writer_str(out, text);
    writer_char(out, '\0');
}

void wire_put_string(Writer *out, const char *string)
{
    wire_put_text(out, string ? str_of(string) : (Str){0});
}

static uint64_t checksum(Str contents, const char *kind)
{
    uint64_t format = hash_mix(hash_bytes(source_digest, strlen(source_digest)), hash_bytes(kind, strlen(kind)));
    return hash_mix(hash_mix(format, sizeof(void *)), hash_bytes(contents.data, contents.length));
}

Str wire_seal(Writer *out, const char *kind)
{
    wire_put_number(out, checksum(writer_contents(out), kind));
    return writer_contents(out);
}

bool wire_open(Str *message, const char *kind)
{
    if (message->length < sizeof(uint64_t))
        return false;
    message->length -= sizeof(uint64_t);
    return wire_number(&(Str){message->data + message->length, sizeof(uint64_t)}) == checksum(*message, kind);
}

void wire_take(Str *message, void *item, size_t size)
{
    memcpy(item, message->data, size);
    *message = (Str){message->data + size, message->length - size};
}

uint64_t wire_number(Str *message)
{
    uint64_t number;
    wire_take(message, &number, sizeof number);
    return number;
}

Str wire_text(Str *message)
{
    size_t size = (size_t)wire_number(message);
    Str text = size ? (Str){message->data, size - 1} : (Str){0};
    *message = (Str){message->data + size, message->length - size};
    return text;
}
