/* Memory that is freed by lifetime: all at once, or back to a mark. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>

#include "base/heap.h"
#include "base/str.h"

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    size_t size;
    char bytes[];
} ArenaChunk;

/* Start one as `(Arena){.heap = heap}`. */
typedef struct Arena {
    Heap *heap;
    ArenaChunk *chunk, *spare;
    size_t used, size; /* of the current chunk */
} Arena;

typedef struct ArenaMark {
    ArenaChunk *chunk;
    size_t used;
} ArenaMark;

void arena_grow(Arena *arena, size_t needed);

/* 8-aligned, and not cleared. */
RETURNS_NONNULL static inline void *arena_take(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (MUL_OVERFLOWS(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        heap_exhausted(arena->heap);
    bytes = (bytes + 7) & ~(size_t)7;
    if (UNLIKELY(bytes >= arena->size - arena->used))
        arena_grow(arena, bytes);
    arena->used += bytes;
    return arena->chunk->bytes + arena->used - bytes;
}

/* Zeroed. */
RETURNS_NONNULL static inline void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    return memset(arena_take(arena, count, size), 0, count * size);
}

RETURNS_NONNULL void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
Str arena_str(Arena *arena, Str text); /* a copy, with a NUL after it */
PRINTF_LIKE(2) char *arena_printf(Arena *arena, const char *format, ...);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments);

static inline ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->chunk, arena->used};
}

void arena_rewind(Arena *arena, ArenaMark mark);
void arena_free(Arena *arena);

#define arena_new(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

#endif
