/* Notes on files. */
#include <sys/types.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "base/file.h"

#define ATTRIBUTE "user.regraft"

enum { MAX_ATTRIBUTE_BYTES = 1 << 16 };

static bool set_attribute(int descriptor, Str note)
{
#ifdef __linux__
    return fsetxattr(descriptor, ATTRIBUTE, note.data, note.length, 0) == 0;
#else
    (void)descriptor, (void)note;
    return false;
#endif
}

static ssize_t get_attribute(const char *path, char *bytes)
{
#ifdef __linux__
    return lgetxattr(path, ATTRIBUTE, bytes, MAX_ATTRIBUTE_BYTES);
#else
    (void)path, (void)bytes;
    return -1;
#endif
}

int file_set_note(AtomicFile *file, Str note)
{
    if (set_attribute(file->writer.descriptor, note))
        return 0;
    Heap *heap = file->writer.heap;
    AtomicFile *beside;
    int error = file_create(heap, file_companion(heap, file->path, "note", 0), &beside);
    if (error)
        return error;
    writer_str(&beside->writer, note);
    return file_commit(beside);
}

int file_note(Heap *heap, const char *path, Str *note)
{
    char *bytes = heap_resize(heap, NULL, MAX_ATTRIBUTE_BYTES + 1, 1);
    ssize_t length = get_attribute(path, bytes);
    if (length >= 0) {
        bytes[length] = '\0';
        *note = (Str){bytes, (size_t)length};
        return 0;
    }
    Str kept;
    int error = file_map_regular(heap, file_companion(heap, path, "note", 0), &kept);
    if (!error)
        *note = arena_str(&(Arena){.heap = heap}, kept);
    return error;
}
