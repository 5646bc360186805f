#include "base/arena.h"

#include <stdio.h>

enum { CHUNK_BYTES = 32 * 1024 };

void arena_grow(Arena *arena, size_t needed)
{
    ArenaChunk *chunk = arena->spare;
    if (chunk && chunk->size >= needed) {
        arena->spare = NULL;
    } else {
        size_t size = MAX(needed, CHUNK_BYTES);
        chunk = heap_resize(arena->heap, NULL, 1, sizeof(ArenaChunk) + size);
        chunk->size = size;
    }
    chunk->previous = arena->chunk;
    arena->chunk = chunk;
    arena->used = 0;
    arena->size = chunk->size;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_take(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

Str arena_str(Arena *arena, Str text)
{
    char *copy = arena_take(arena, text.length + 1, 1);
    copy[text.length] = '\0';
    if (text.length)
        memcpy(copy, text.data, text.length);
    return (Str){copy, text.length};
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_alloc(arena, size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_rewind(Arena *arena, ArenaMark mark)
{
    while (arena->chunk != mark.chunk) {
        heap_free(arena->heap, arena->spare);
        arena->spare = arena->chunk;
        arena->chunk = arena->chunk->previous;
    }
    arena->used = mark.used;
    arena->size = mark.chunk ? mark.chunk->size : 0;
}

void arena_free(Arena *arena)
{
    arena_rewind(arena, (ArenaMark){0});
    heap_free(arena->heap, arena->spare);
    arena->spare = NULL;
}
