#include "base/writer.h"

#include <stdio.h>

#include "base/vec.h"
#include "os/file.h"

enum { BUFFER_BYTES = 64 * 1024 };

Writer writer_to_memory(Heap *heap)
{
    return (Writer){.heap = heap, .descriptor = -1};
}

Writer writer_to_descriptor(Heap *heap, int descriptor)
{
    return (Writer){.heap = heap, .descriptor = descriptor};
}

static void write_all(Writer *writer, const char *bytes, size_t size)
{
    if (!writer->error)
        writer->error = os_write(writer->descriptor, bytes, size);
}

Str writer_take(Writer *writer, Arena *arena)
{
    Str text = arena_str(arena, writer_contents(writer));
    writer_free(writer);
    return text;
}

int writer_flush(Writer *writer)
{
    if (writer->descriptor >= 0) {
        write_all(writer, writer->data, writer->length);
        writer->length = 0;
    }
    return writer->error;
}

/* Leaves more than `size` bytes free. */
static void make_room(Writer *writer, size_t size)
{
    if (size < writer->capacity - writer->length)
        return;
    writer_flush(writer);
    size_t needed = writer->length + size + 1;
    if (writer->descriptor >= 0)
        needed = MAX(needed, BUFFER_BYTES);
    if (needed > writer->capacity)
        writer->data = vec_grow(writer->heap, writer->data, &writer->capacity, needed, 1);
}

void writer_overflow(Writer *writer, const void *bytes, size_t size)
{
    if (writer->descriptor >= 0 && size >= BUFFER_BYTES / 2) {
        writer_flush(writer);
        write_all(writer, bytes, size);
    } else if (size) {
        make_room(writer, size);
        memcpy(writer->data + writer->length, bytes, size);
        writer->length += size;
    }
}

void writer_int(Writer *writer, int64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        digits[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        digits[--start] = '-';
    writer_bytes(writer, digits + start, sizeof digits - start);
}

void writer_vprintf(Writer *writer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    make_room(writer, size);
    vsnprintf(writer->data + writer->length, size + 1, format, arguments);
    writer->length += size;
}

void writer_printf(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    writer_vprintf(writer, format, arguments);
    va_end(arguments);
}

Str writer_contents(Writer *writer)
{
    make_room(writer, 0);
    writer->data[writer->length] = '\0';
    return (Str){writer->data, writer->length};
}

void writer_free(Writer *writer)
{
    heap_free(writer->heap, writer->data);
    writer->data = NULL;
    writer->length = writer->capacity = 0;
}
