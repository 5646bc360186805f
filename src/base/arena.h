/* Memory that is freed by lifetime: all at once, or back to a mark. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>

#include "base/heap.h"
#include "base/str.h"

typedef struct ArenaChunk ArenaChunk;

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

__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t count, size_t size); /* zeroed, 8-aligned */
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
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
