/* Advice on memory. */
#ifndef OS_MEMORY_H
#define OS_MEMORY_H

#include <stddef.h>

enum { OS_HUGE_PAGE = 2 << 20 };

/* Asks for huge pages under a block, where the system has them: far fewer page faults, and misses of the TLB. */
void os_prefer_huge_pages(void *block, size_t size);

#endif
