#include "base/heap.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "os/memory.h"

/* A large block ends just short of a whole number of huge pages. With what `malloc` adds it fills them, and the system
 * aligns such a mapping, also when it moves. */
enum { LARGE_BLOCK = 2 * OS_HUGE_PAGE, ROOM_FOR_MALLOC = 256 };
/* The C library keeps freed blocks of up to this size at hand, but not for `calloc`. */
enum { SMALL_BLOCK = 1024 };

struct HeapBlock {
    alignas(max_align_t) HeapBlock *next;
    HeapBlock *previous;
};

struct HeapCleanup {
    alignas(max_align_t) HeapCleanup *next;
    void (*run)(void *);
};

void heap_exhausted(Heap *heap)
{
    if (!heap->trap)
        abort();
    longjmp(*heap->trap, 1);
}

static size_t block_size(Heap *heap, size_t count, size_t size)
{
    size_t bytes;
    if (MUL_OVERFLOWS(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        heap_exhausted(heap);
    bytes += sizeof(HeapBlock);
    if (bytes < LARGE_BLOCK)
        return bytes;
    return ((bytes + ROOM_FOR_MALLOC - 1) | (OS_HUGE_PAGE - 1)) + 1 - ROOM_FOR_MALLOC;
}

/* Makes `block`, which may be NULL, follow `previous`, or be the first if that is NULL. */
static void link_after(Heap *heap, HeapBlock *previous, HeapBlock *block)
{
    if (previous)
        previous->next = block;
    else
        heap->blocks = block;
}

/* Points the neighbours of a block that is new, or has moved, at it. */
static void *adopt(Heap *heap, HeapBlock *block, size_t bytes)
{
    if (bytes >= LARGE_BLOCK)
        os_prefer_huge_pages(block, bytes);
    if (block->next)
        block->next->previous = block;
    link_after(heap, block->previous, block);
    return block + 1;
}

void *heap_alloc(Heap *heap, size_t count, size_t size)
{
    size_t bytes = block_size(heap, count, size);
    if (bytes <= SMALL_BLOCK)
        return memset(heap_resize(heap, NULL, count, size), 0, count * size);
    HeapBlock *block = calloc(1, bytes);
    if (!block)
        heap_exhausted(heap);
    block->next = heap->blocks;
    return adopt(heap, block, bytes);
}

void *heap_resize(Heap *heap, void *block, size_t count, size_t size)
{
    size_t bytes = block_size(heap, count, size);
    HeapBlock *old = block ? (HeapBlock *)block - 1 : NULL;
    HeapBlock *moved = old && bytes >= LARGE_BLOCK ? os_resize_large(old, bytes) : realloc(old, bytes);
    if (!moved)
        heap_exhausted(heap);
    if (!block)
        *moved = (HeapBlock){.next = heap->blocks};
    return adopt(heap, moved, bytes);
}

void heap_free(Heap *heap, void *block)
{
    if (!block)
        return;
    HeapBlock *header = (HeapBlock *)block - 1;
    if (header->next)
        header->next->previous = header->previous;
    link_after(heap, header->previous, header->next);
    free(header);
}

void *heap_defer(Heap *heap, size_t size, void (*run)(void *))
{
    HeapCleanup *cleanup = heap_alloc(heap, 1, sizeof(HeapCleanup) + size);
    *cleanup = (HeapCleanup){heap->cleanups, run};
    heap->cleanups = cleanup;
    return cleanup + 1;
}

const void *heap_next_deferred(const Heap *heap, void (*run)(void *), const void *after)
{
    const HeapCleanup *cleanup = after ? ((const HeapCleanup *)after - 1)->next : heap->cleanups;
    while (cleanup && cleanup->run != run)
        cleanup = cleanup->next;
    return cleanup ? cleanup + 1 : NULL;
}

static void close_child(void *child)
{
    heap_close(child);
}

Heap *heap_child(Heap *parent)
{
    Heap *child = heap_defer(parent, sizeof(Heap), close_child);
    child->trap = parent->trap;
    child->never_maps = parent->never_maps;
    return child;
}

void heap_close(Heap *heap)
{
    for (HeapCleanup *cleanup = heap->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->run(cleanup + 1);
    for (HeapBlock *block = heap->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *heap = (Heap){.trap = heap->trap};
}
