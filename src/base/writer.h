/* Buffered output, to memory or to a file descriptor. */
#ifndef BASE_WRITER_H
#define BASE_WRITER_H

#include <stdarg.h>

#include "base/arena.h"
#include "base/heap.h"
#include "base/str.h"

typedef struct Writer {
    Heap *heap;
    char *data;
    size_t length, capacity;
    int descriptor; /* negative: everything stays in `data` */
    int error;      /* the first errno; later output is dropped */
} Writer;

Writer writer_to_memory(Heap *heap);
Writer writer_to_descriptor(Heap *heap, int descriptor);

void writer_overflow(Writer *writer, const void *bytes, size_t size);

/* Large blocks go straight to the descriptor, without a copy. */
static inline void writer_bytes(Writer *writer, const void *bytes, size_t size)
{
    if (UNLIKELY(size >= writer->capacity - writer->length)) {
        writer_overflow(writer, bytes, size);
    } else if (size) {
        memcpy(writer->data + writer->length, bytes, size);
        writer->length += size;
    }
}

static inline void writer_char(Writer *writer, char c)
{
    writer_bytes(writer, &c, 1);
}

static inline void writer_str(Writer *writer, Str text)
{
    writer_bytes(writer, text.data, text.length);
}

static inline void writer_text(Writer *writer, const char *text)
{
    writer_bytes(writer, text, strlen(text));
}

/* Seven bits a byte, the lowest first; the high bit says that more follow. */
static inline void writer_varint(Writer *writer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        writer_char(writer, (char)(number | 0x80));
    writer_char(writer, (char)number);
}

void writer_int(Writer *writer, int64_t number);
PRINTF_LIKE(2) void writer_printf(Writer *writer, const char *format, ...);
void writer_vprintf(Writer *writer, const char *format, va_list arguments);

/* What a memory writer holds, with a NUL after it. */
Str writer_contents(Writer *writer);
/* Moves that into an arena. The writer is then empty, and needs no freeing unless it is used again. */
Str writer_take(Writer *writer, Arena *arena);
/* Returns `error`. */
int writer_flush(Writer *writer);
void writer_free(Writer *writer);

#endif
