/* Reading files. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/vec.h"

/* Reading a small file is quicker, and unmapping one interrupts every other thread. */
enum { MIN_MAPPED_BYTES = 64 * 1024 };

typedef struct Input {
    int descriptor;
    void *mapping;
    size_t size;
    struct stat status; /* when it was opened */
    char path[];
} Input;

static void close_input(void *data)
{
    Input *input = data;
    if (input->descriptor >= 0)
        close(input->descriptor);
    if (input->mapping)
        munmap(input->mapping, input->size);
}

static int read_all(Heap *heap, const Input *input, Str *contents)
{
    Vec(char) bytes = {0};
    for (;;) {
        vec_reserve(heap, &bytes, MAX(input->size, bytes.count) + 2);
        ssize_t got = read(input->descriptor, bytes.items + bytes.count, bytes.capacity - bytes.count - 1);
        if (got == 0)
            break;
        if (got > 0)
            bytes.count += (size_t)got;
        else if (errno != EINTR)
            return errno;
    }
    bytes.items[bytes.count] = '\0';
    *contents = (Str){bytes.items, bytes.count};
    return 0;
}

static int take_contents(Heap *heap, Input *input, bool map, Str *contents)
{
    if (input->descriptor < 0 || fstat(input->descriptor, &input->status) != 0)
        return errno;
    input->size = S_ISREG(input->status.st_mode) ? (size_t)input->status.st_size : 0;
    bool maps = map && input->size >= MIN_MAPPED_BYTES;
    void *mapping = maps ? mmap(NULL, input->size, PROT_READ, MAP_PRIVATE, input->descriptor, 0) : MAP_FAILED;
    int error = 0;
    if (mapping == MAP_FAILED) {
        error = read_all(heap, input, contents);
    } else {
        input->mapping = mapping;
        *contents = (Str){mapping, input->size};
    }
    close(input->descriptor);
    input->descriptor = -1;
    return error;
}

static int load(Heap *heap, const char *path, bool map, Str *contents)
{
    size_t size = strlen(path) + 1;
    Input *input = heap_defer(heap, sizeof(Input) + size, close_input);
    memcpy(input->path, path, size);
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return take_contents(heap, input, map, contents);
}

int file_map(Heap *heap, const char *path, Str *contents)
{
    return load(heap, path, !heap->never_maps, contents);
}

int file_map_regular(Heap *heap, const char *path, Str *contents)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno;
    return S_ISREG(status.st_mode) ? file_map(heap, path, contents) : EINVAL;
}

int file_read(Heap *heap, const char *path, Str *contents)
{
    return load(heap, path, false, contents);
}

int file_read_back(AtomicFile *file, Str *contents)
{
    Heap *heap = file->writer.heap;
    int error = writer_flush(&file->writer);
    if (error)
        return error;
    Input *input = heap_defer(heap, sizeof(Input) + 1, close_input);
    input->descriptor = fcntl(file->writer.descriptor, F_DUPFD_CLOEXEC, 0);
    lseek(file->writer.descriptor, 0, SEEK_SET);
    return take_contents(heap, input, true, contents);
}

static bool is_one(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A file that was only renamed over, or deleted, stays as it was for those who have it mapped. */
static bool has_changed(const Input *input)
{
    const struct stat *then = &input->status;
    struct stat now;
    return input->mapping && stat(input->path, &now) == 0 && is_one(&now, then) &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

bool file_mapped_has_changed(const Heap *heap)
{
    for (const Input *input = NULL; (input = heap_next_deferred(heap, close_input, input));)
        if (has_changed(input))
            return true;
    return false;
}

bool file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool file_is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool file_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && is_one(&a, &b);
}

bool file_would_replace(const char *output, const char *input)
{
    struct stat entry, status;
    return lstat(output, &entry) == 0 && ((lstat(input, &status) == 0 && is_one(&entry, &status)) ||
                                          (stat(input, &status) == 0 && is_one(&entry, &status)));
}

const char *file_of_descriptor(Arena *arena, int descriptor)
{
    char real[PATH_MAX];
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
        !realpath(arena_printf(arena, "/proc/self/fd/%d", descriptor), real))
        return NULL;
    return arena_str(arena, str_of(real)).data;
}

/* EFAULT is what `write` makes of a mapping that has lost its file. */
const char *file_error(int error)
{
    return error == FILE_INPUT_CHANGED || error == EFAULT ? "the input changed while it was being read"
                                                          : strerror(error);
}
