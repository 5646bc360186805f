/* Windows takes none of this advice: its large pages need a privilege, and are never paged out. */
#include "os/memory.h"

#include <stdlib.h>

void os_prefer_huge_pages(void *block, size_t size)
{
    (void)block, (void)size;
}

void *os_resize_large(void *block, size_t size)
{
    return realloc(block, size);
}

void os_warm_heap(size_t size)
{
    (void)size;
}

void os_prefer_huge_heap(size_t size)
{
    (void)size;
}
