#include "base/heap.h"

#include <stdalign.h>
#include <stdlib.h>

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
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - sizeof(HeapBlock))
        heap_exhausted(heap);
    return bytes + sizeof(HeapBlock);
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
static void *adopt(Heap *heap, HeapBlock *block)
{
    if (block->next)
        block->next->previous = block;
    link_after(heap, block->previous, block);
    return block + 1;
}

void *heap_alloc(Heap *heap, size_t count, size_t size)
{
    HeapBlock *block = calloc(1, block_size(heap, count, size));
    if (!block)
        heap_exhausted(heap);
    block->next = heap->blocks;
    return adopt(heap, block);
}

void *heap_resize(Heap *heap, void *block, size_t count, size_t size)
{
    HeapBlock *moved = realloc(block ? (HeapBlock *)block - 1 : NULL, block_size(heap, count, size));
    if (!moved)
        heap_exhausted(heap);
    if (!block)
        *moved = (HeapBlock){.next = heap->blocks};
    return adopt(heap, moved);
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
