/* Fields of the expected form, and the errors for those that are not. */
#include "base/printable.h"
#include "formats/onnx/reader.h"

enum { MAX_SHOWN = 120 };

void read_fail(Reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(reader->arena, format, arguments);
    va_end(arguments);
    diag_error(reader->diags, SPAN_OF_FILE(read_file_name(reader)), "%s", text);
    longjmp(reader->escape, 1);
}

void read_fail_at(Reader *reader, const char *place)
{
    uintptr_t offset = (uintptr_t)place - (uintptr_t)reader->model->bytes.data;
    if (offset > reader->model->bytes.length)
        read_fail(reader, "the model is damaged, in a message that is stored in several parts");
    read_fail(reader, "the model is damaged at byte %zu", (size_t)offset);
}

const char *read_shown(Reader *reader, Str name)
{
    Writer shown = writer_to_memory(reader->heap);
    printable_write(&shown, (Str){name.data, MIN(name.length, MAX_SHOWN)});
    if (name.length > MAX_SHOWN)
        writer_text(&shown, "...");
    return writer_take(&shown, reader->arena).data;
}

int64_t read_integer(Reader *reader, const Field *field)
{
    if (field->type != WIRE_VARINT)
        read_fail_at(reader, field->whole.data);
    return (int64_t)field->integer;
}

void read_once(Reader *reader, const Field *field, Str *message)
{
    if (message->data)
        read_fail_at(reader, field->whole.data);
    *message = read_bytes(reader, field);
}

Str read_only(Reader *reader, Str message, uint32_t number)
{
    Str found = {0};
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);)
        if (field.number == number)
            read_once(reader, &field, &found);
    return found;
}

Str read_merged(Reader *reader, Str message, uint32_t number)
{
    if (read_count(reader, message, number) <= 1)
        return read_only(reader, message, number);
    char *joined = arena_take(reader->arena, message.length, 1);
    size_t length = 0;
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);) {
        if (field.number != number)
            continue;
        Str part = read_bytes(reader, &field);
        memcpy(joined + length, part.data, part.length);
        length += part.length;
    }
    return (Str){joined, length};
}

static bool holds_whole_items(Str items, WireType type)
{
    switch (type) {
    case WIRE_FIXED32: return items.length % 4 == 0;
    case WIRE_FIXED64: return items.length % 8 == 0;
    default: assert(type == WIRE_VARINT); return !items.length || !(items.data[items.length - 1] & 0x80);
    }
}

Str read_packed(Reader *reader, const Field *field, WireType type)
{
    Str items = field->type == type ? field->bytes : read_bytes(reader, field);
    if (!holds_whole_items(items, type))
        read_fail_at(reader, field->whole.data);
    return items;
}

void read_varints(Reader *reader, const Field *field)
{
    Wire wire = wire_of(read_packed(reader, field, WIRE_VARINT));
    while (wire.at != wire.end)
        vec_push(reader->heap, &reader->numbers, (int64_t)wire_varint(&wire));
    if (wire.fault)
        read_fail_at(reader, field->whole.data);
}

uint32_t read_count(Reader *reader, Str message, uint32_t number)
{
    uint32_t count = 0;
    Field field;
    for (Wire wire = wire_of(message); read_next(reader, &wire, &field);)
        count += field.number == number;
    return count;
}
