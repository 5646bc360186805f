/* Linked into a copy of the program, with --wrap. FAULT=alloc:N or FAULT=write:N makes the Nth such call fail, counted
 * from 1, and says so on standard output. A program that ends with blocks or descriptors of its own exits with 98. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_LEAKED = 98, DESCRIPTORS = 64 };

#define WRAP(result, name, ...)                                  \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name);    \
    result failing_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    result failing_##name(__VA_ARGS__)

static atomic_long calls, blocks;
static int descriptors_at_start;

static bool fails(const char *kind, int error);

WRAP(void *, calloc, size_t count, size_t size)
{
    void *block = fails("alloc:", ENOMEM) ? NULL : real_calloc(count, size);
    blocks += block != NULL;
    return block;
}

WRAP(void *, malloc, size_t size)
{
    void *block = fails("alloc:", ENOMEM) ? NULL : real_malloc(size);
    blocks += block != NULL;
    return block;
}

WRAP(void *, realloc, void *block, size_t size)
{
    void *moved = fails("alloc:", ENOMEM) ? NULL : real_realloc(block, size);
    blocks += moved && !block;
    return moved;
}

WRAP(void, free, void *block)
{
    blocks -= block != NULL;
    real_free(block);
}

WRAP(ssize_t, write, int descriptor, const void *bytes, size_t size)
{
    return descriptor > STDERR_FILENO && fails("write:", ENOSPC) ? -1 : real_write(descriptor, bytes, size);
}

WRAP(int, fsync, int descriptor)
{
    return fails("write:", EIO) ? -1 : real_fsync(descriptor);
}

static bool fails(const char *kind, int error)
{
    const char *fault = getenv("FAULT");
    if (!fault || strncmp(fault, kind, strlen(kind)) != 0 || ++calls != strtol(fault + strlen(kind), NULL, 10))
        return false;
    real_write(STDOUT_FILENO, "fault\n", strlen("fault\n"));
    errno = error;
    return true;
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

__attribute__((constructor)) static void start(void)
{
    descriptors_at_start = count_descriptors();
}

__attribute__((destructor)) static void finish(void)
{
    if (blocks || count_descriptors() != descriptors_at_start)
        _exit(EXIT_LEAKED);
}
