/* The one allocator. A heap remembers its blocks, so closing it frees whatever an interrupted job left behind. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/intrinsics.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct HeapBlock HeapBlock;
typedef struct HeapCleanup HeapCleanup;

/* Zero is an empty heap. Allocation never returns NULL: it jumps to `trap`, which each public entry point sets.
 * After that jump, closing the heap is the only safe use of what it holds. */
typedef struct Heap {
    HeapBlock *blocks;
    HeapCleanup *cleanups;
    jmp_buf *trap;
    bool never_maps; /* files are read into it instead */
} Heap;

RETURNS_NONNULL void *heap_alloc(Heap *heap, size_t count, size_t size); /* zeroed */
RETURNS_NONNULL void *heap_resize(Heap *heap, void *block, size_t count, size_t size);
void heap_free(Heap *heap, void *block);
_Noreturn void heap_exhausted(Heap *heap);

/* Returns `size` zeroed bytes that are handed to `run` when the heap closes: for descriptors and mappings. */
void *heap_defer(Heap *heap, size_t size, void (*run)(void *));
/* The bytes of the next cleanup that calls `run`, or NULL. Start with NULL. */
const void *heap_next_deferred(const Heap *heap, void (*run)(void *), const void *after);
/* A heap for one job, which closes with its parent if it has not been closed before. */
Heap *heap_child(Heap *parent);
void heap_close(Heap *heap);

#define heap_new(heap, Type, count) ((Type *)heap_alloc(heap, count, sizeof(Type)))

#endif
