/* Reading files. */
#include "base/file.h"

#include <errno.h>

#include "base/vec.h"
#include <assert.h>

/* Reading a small file is quicker, and unmapping one interrupts every other thread. */
enum { MIN_MAPPED_BYTES = 64 * 1024 };

typedef struct Input {
    int descriptor;
    Mapping mapping;
    FileInfo info; /* when it was opened */
    char path[];
} Input;

static void close_input(void *data)
{
    Input *input = data;
    os_close(&input->descriptor);
    if (input->mapping.bytes)
        os_unmap(input->mapping);
}

static int read_all(Heap *heap, int descriptor, size_t expected, Str *contents)
{
    Vec(char) bytes = {0};
    for (;;) {
        vec_reserve(heap, &bytes, MAX(expected, bytes.count) + 2);
        assert(bytes.items);
        size_t count;
        int error = os_read(descriptor, bytes.items + bytes.count, bytes.capacity - bytes.count - 1, &count);
        if (error == EINTR)
            continue;
        if (error)
            return error;
        if (!count)
            break;
        bytes.count += count;
    }
    bytes.items[bytes.count] = '\0';
    *contents = (Str){bytes.items, bytes.count};
    return 0;
}

static Input *new_input(Heap *heap, const char *path)
{
    size_t size = strlen(path) + 1;
    Input *input = heap_defer(heap, sizeof(Input) + size, close_input);
    input->descriptor = -1;
    memcpy(input->path, path, size);
    return input;
}

static int take_contents(Heap *heap, Input *input, int descriptor, bool map, Str *contents)
{
    input->info = os_descriptor_info(descriptor);
    if (input->info.error)
        return input->info.error;
    size_t size = input->info.kind == FILE_REGULAR ? (size_t)input->info.size : 0;
    if (map && size >= MIN_MAPPED_BYTES)
        input->mapping = os_map(descriptor, size);
    if (!input->mapping.bytes)
        return read_all(heap, descriptor, size, contents);
    *contents = (Str){input->mapping.bytes, size};
    return 0;
}

static int load(Heap *heap, const char *path, bool map, Str *contents)
{
    Input *input = new_input(heap, path);
    int error = os_open(path, OPEN_READ, &input->descriptor);
    if (!error)
        error = take_contents(heap, input, input->descriptor, map, contents);
    os_close(&input->descriptor);
    return error;
}

int file_map(Heap *heap, const char *path, Str *contents)
{
    return load(heap, path, !heap->never_maps, contents);
}

int file_map_regular(Heap *heap, const char *path, Str *contents)
{
    FileInfo info = os_entry_info(path);
    if (info.error)
        return info.error;
    if (info.kind != FILE_REGULAR)
        return EINVAL;
    return file_map(heap, path, contents);
}

int file_read(Heap *heap, const char *path, Str *contents)
{
    return load(heap, path, false, contents);
}

int file_read_back(AtomicFile *file, Str *contents)
{
    Heap *heap = file->writer.heap;
    int error = writer_flush(&file->writer);
    if (!error)
        error = os_rewind(file->writer.descriptor);
    if (error)
        return error;
    return take_contents(heap, new_input(heap, ""), file->writer.descriptor, true, contents);
}

/* A file that was only renamed over, or deleted, stays as it was for those who have it mapped. */
static bool has_changed(const Input *input)
{
    if (!input->mapping.bytes)
        return false;
    FileInfo then = input->info, now = os_file_info(input->path);
    return os_is_same_file(now, then) && (now.size != then.size || now.modified_seconds != then.modified_seconds ||
                                          now.modified_nanoseconds != then.modified_nanoseconds);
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
    return os_entry_info(path).kind != FILE_MISSING;
}

bool file_would_replace(const char *output, const char *input)
{
    FileInfo entry = os_entry_info(output);
    return !entry.error &&
           (os_is_same_file(entry, os_entry_info(input)) || os_is_same_file(entry, os_file_info(input)));
}

const char *file_of_descriptor(Arena *arena, int descriptor)
{
    PathBuffer real;
    if (os_descriptor_info(descriptor).kind != FILE_REGULAR || os_descriptor_path(descriptor, &real) != 0)
        return NULL;
    return arena_str(arena, str_of(real.text)).data;
}

const char *file_error(int error)
{
    if (error == FILE_INPUT_CHANGED || error == EFAULT)
        return "the input changed while it was being read";
    return strerror(error);
}
