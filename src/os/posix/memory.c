#include "os/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The advice covers the block's first and last page too. Else it would split a mapping, which then could not grow. */
void os_prefer_huge_pages(void *block, size_t size)
{
#ifdef MADV_HUGEPAGE
    size_t offset = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - offset, size + offset, MADV_HUGEPAGE);
#else
    (void)block, (void)size;
#endif
}

/* Within glibc's heap, a block that grows is copied, and leaves a hole that still takes memory. In a mapping of its own
 * it does neither. A block of 32 MB always gets one, and keeps it when it is cut back. */
void *os_resize_large(void *block, size_t size)
{
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
    enum { ALWAYS_MAPPED = 32 << 20 };
    void *mapped = size < ALWAYS_MAPPED ? realloc(block, ALWAYS_MAPPED) : NULL;
    if (mapped) {
        void *cut = realloc(mapped, size);
        return cut ? cut : mapped;
    }
#endif
    return realloc(block, size);
}

#ifdef MADV_HUGEPAGE
/* Once glibc has unmapped a block, it takes smaller ones from its heap, and keeps twice as much there when it is freed.
 * ASan's allocator does neither, and would take a third of a short run to mark these blocks as freed. */
static void advise_heap(size_t size, int advice)
{
#ifdef __SANITIZE_ADDRESS__
    (void)size, (void)advice;
#else
    char *volatile block = malloc(2 * size);
    free(block);
    block = malloc(size);
    if (block)
        madvise(block - (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE), size, advice);
    free(block);
#endif
}
#endif

void os_warm_heap(size_t size)
{
#ifdef MADV_POPULATE_WRITE
    advise_heap(size, MADV_POPULATE_WRITE);
#else
    (void)size;
#endif
}

void os_prefer_huge_heap(size_t size)
{
#ifdef MADV_HUGEPAGE
    advise_heap(size, MADV_HUGEPAGE);
#else
    (void)size;
#endif
}
