#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/vec.h"

typedef struct Input {
    int descriptor;
    void *mapping;
    size_t size;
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

static int load(Heap *heap, const char *path, bool map, Str *contents)
{
    Input *input = heap_defer(heap, sizeof(Input), close_input);
    struct stat status;
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return errno;
    input->size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    void *mapping =
        map && input->size ? mmap(NULL, input->size, PROT_READ, MAP_PRIVATE, input->descriptor, 0) : MAP_FAILED;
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

int file_map(Heap *heap, const char *path, Str *contents)
{
    return load(heap, path, true, contents);
}

int file_read(Heap *heap, const char *path, Str *contents)
{
    return load(heap, path, false, contents);
}

void file_abandon(AtomicFile *file)
{
    if (file->writer.descriptor >= 0)
        close(file->writer.descriptor);
    if (file->temporary)
        unlink(file->temporary);
    file->writer.descriptor = -1;
    file->temporary = NULL;
}

static void abandon_at_close(void *file)
{
    file_abandon(file);
}

static int open_temporary(Heap *heap, AtomicFile *file)
{
    Str folder = path_folder(str_of(file->path));
    size_t size = folder.length + 64;
    char *name = heap_new(heap, char, size);
    for (unsigned attempt = 0;; attempt++) {
        snprintf(name, size, "%.*s.regraft-%ld-%u.tmp", STR_ARG(folder), (long)getpid(), attempt);
        file->writer.descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->writer.descriptor >= 0) {
            file->temporary = name;
            return 0;
        }
        if (errno != EEXIST)
            return errno;
    }
}

int file_create(Heap *heap, const char *path, AtomicFile **created)
{
    AtomicFile *file = *created = heap_defer(heap, sizeof(AtomicFile), abandon_at_close);
    file->writer = writer_to_memory(heap);
    size_t size = strlen(path) + 1;
    file->path = memcpy(heap_new(heap, char, size), path, size);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file->writer.descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return file->writer.descriptor < 0 ? errno : 0;
    }
    int error = open_temporary(heap, file);
    if (!error && exists)
        fchmod(file->writer.descriptor, status.st_mode & 0777);
    return error;
}

int file_commit(AtomicFile *file)
{
    int error = writer_flush(&file->writer);
    if (close(file->writer.descriptor) != 0 && !error)
        error = errno;
    file->writer.descriptor = -1;
    if (!error && file->temporary) {
        if (rename(file->temporary, file->path) == 0)
            file->temporary = NULL;
        else
            error = errno;
    }
    writer_free(&file->writer);
    file_abandon(file);
    return error;
}

int file_make_folder(Heap *heap, const char *path)
{
    size_t length = strlen(path);
    char *part = heap_new(heap, char, length + 1);
    int error = 0;
    for (size_t end = 1; end <= length && !error; end++) {
        part[end - 1] = path[end - 1];
        if ((end == length || path[end] == '/') && mkdir(part, 0777) != 0 && errno != EEXIST)
            error = errno;
    }
    heap_free(heap, part);
    return error;
}

Str path_folder(Str path)
{
    while (path.length && path.data[path.length - 1] != '/')
        path.length--;
    return path;
}

Str path_base(Str path)
{
    size_t start = path_folder(path).length;
    return (Str){path.data + start, path.length - start};
}

Str path_stem(Str path)
{
    Str base = path_base(path);
    for (size_t end = base.length; end > 1; end--)
        if (base.data[end - 1] == '.')
            return (Str){base.data, end - 1};
    return base;
}

bool path_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), suffix = strlen(extension);
    return length >= suffix && strcasecmp(path + length - suffix, extension) == 0;
}
