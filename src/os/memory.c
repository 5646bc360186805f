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

/* Having freed a mapped block, `malloc` takes smaller ones from its heap, and keeps what they give back. So one is
 * advised, and then cut down to the gap before the first huge page. */
void *os_prefer_huge_heap(void)
{
    enum { SIZE = 3 * OS_HUGE_PAGE };
    void *volatile mapped = malloc(SIZE + OS_HUGE_PAGE / 8); /* or the compiler would drop it */
    free(mapped);
    void *block = malloc(SIZE);
    if (!block)
        return NULL;
    os_prefer_huge_pages(block, SIZE);
    void *gap = realloc(block, OS_HUGE_PAGE - (uintptr_t)block % OS_HUGE_PAGE);
    return gap ? gap : block;
}
