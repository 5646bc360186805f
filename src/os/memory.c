#include "os/memory.h"

#include <stdint.h>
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
