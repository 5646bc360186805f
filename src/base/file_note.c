/* Notes on files. */
#include "base/file.h"

#define ATTRIBUTE "user.regraft"

enum { MAX_ATTRIBUTE_BYTES = 1 << 16 };

int file_set_note(AtomicFile *file, Str note)
{
    if (os_set_attribute(file->writer.descriptor, ATTRIBUTE, note.data, note.length))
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
    size_t length;
    if (os_get_attribute(path, ATTRIBUTE, bytes, MAX_ATTRIBUTE_BYTES, &length)) {
        bytes[length] = '\0';
        *note = (Str){bytes, length};
        return 0;
    }
    Str kept;
    int error = file_map_regular(heap, file_companion(heap, path, "note", 0), &kept);
    if (!error)
        *note = arena_str(&(Arena){.heap = heap}, kept);
    return error;
}
