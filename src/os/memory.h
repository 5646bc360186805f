/* Advice on memory. */
#ifndef OS_MEMORY_H
#define OS_MEMORY_H

#include <stddef.h>

enum { OS_HUGE_PAGE = 2 << 20 };

/* Asks for huge pages under a block, where the system has them: far fewer page faults, and misses of the TLB. */
void os_prefer_huge_pages(void *block, size_t size);

/* `realloc`, for a large block that is likely to grow again. */
void *os_resize_large(void *block, size_t size);

/* Has the pages of the next `size` bytes from `malloc` made in one go, which is cheaper than a fault for each. */
void os_warm_heap(size_t size);
/* Asks for huge pages under those bytes instead. Only those that are used get made. */
void os_prefer_huge_heap(size_t size);

#endif
