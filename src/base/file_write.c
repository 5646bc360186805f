/* Output that appears whole or not at all.
 *
 * Where the system allows, a new file has no name until it is complete, so a process that dies leaves nothing behind.
 * Elsewhere, and for the moment before a rename, it has a temporary name. That is made from the final one and is
 * locked while its writer lives, so the next writer of the same file finds what a dead one left, and removes it. */
#include "base/file.h"
#include "base/hash.h"
#include "os/folder.h"
#include "os/path.h"

enum { MAX_WRITERS = 1000 }; /* of one file at one time */

#define COMPANION_PREFIX ".regraft-"

char *file_companion(Heap *heap, const char *path, const char *kind, unsigned number)
{
    Str base = path_base(str_of(path));
    Writer name = writer_to_memory(heap);
    writer_printf(&name, "%.*s" COMPANION_PREFIX "%016llx-%u.%s", STR_ARG(path_folder(str_of(path))),
                  (unsigned long long)hash_bytes(base.data, base.length), number, kind);
    return name.data;
}

bool file_is_companion(const char *path)
{
    return str_starts_with(path_base(str_of(path)), str_of(COMPANION_PREFIX));
}

static bool has_name(int descriptor, const char *name)
{
    return os_is_same_file(os_descriptor_info(descriptor), os_entry_info(name));
}

static bool remove_if_orphaned(const char *name)
{
    int descriptor;
    if (os_open(name, OPEN_TO_LOCK, &descriptor) != 0)
        return false;
    bool removed = os_try_lock(descriptor) == 0 && has_name(descriptor, name) && os_remove(name) == 0;
    os_close(&descriptor);
    return removed;
}

/* Until it is locked, another writer may take it for an orphan. */
static int create_as(AtomicFile *file, const char *name)
{
    int *descriptor = &file->writer.descriptor;
    int error = os_open(name, OPEN_NEW, descriptor);
    if (!error && (os_try_lock(*descriptor) == EWOULDBLOCK || !has_name(*descriptor, name))) {
        os_close(descriptor);
        return EEXIST;
    }
    return error;
}

static int link_as(AtomicFile *file, const char *name)
{
    return os_give_name(file->writer.descriptor, name);
}

static int take_temporary_name(AtomicFile *file, int (*take)(AtomicFile *, const char *))
{
    int error = EEXIST;
    for (unsigned number = 0; error == EEXIST && number < MAX_WRITERS; number++) {
        char *name = file_companion(file->writer.heap, file->path, "tmp", number);
        error = take(file, name);
        if (error == EEXIST && remove_if_orphaned(name))
            error = take(file, name);
        if (error)
            heap_free(file->writer.heap, name);
        else
            file->temporary = name;
    }
    return error;
}

static const char *folder_of(const AtomicFile *file)
{
    Writer folder = writer_to_memory(file->writer.heap);
    writer_printf(&folder, "%.*s.", STR_ARG(path_folder(str_of(file->path))));
    return folder.data;
}

void file_abandon(AtomicFile *file)
{
    if (file->temporary)
        os_remove(file->temporary);
    file->temporary = NULL;
    os_close(&file->writer.descriptor);
}

static void abandon_at_close(void *file)
{
    file_abandon(file);
}

/* It stays writable until it is committed, or it could not be given a note. */
void file_inherit(AtomicFile *file, FileAccess old)
{
    file->mode = (int)old.mode;
    os_set_access(file->writer.descriptor, old);
}

int file_create(Heap *heap, const char *path, AtomicFile **created)
{
    AtomicFile *file = *created = heap_defer(heap, sizeof(AtomicFile), abandon_at_close);
    *file = (AtomicFile){writer_to_memory(heap), .mode = -1};
    file->path = path_copy(heap, path);
    FileInfo old = os_file_info(path);
    bool exists = old.kind != FILE_MISSING;
    file->is_direct = exists && (old.kind != FILE_REGULAR || os_names_descriptor(path));
    if (file->is_direct)
        return os_open(path, OPEN_APPEND, &file->writer.descriptor);
    file->is_precious = exists;
    int error = os_open(folder_of(file), OPEN_NAMELESS, &file->writer.descriptor);
    if (error)
        error = take_temporary_name(file, create_as);
    if (!error && exists)
        file_inherit(file, old.access);
    return error;
}

int file_create_expendable(Heap *heap, const char *path, AtomicFile **created)
{
    int error = file_create(heap, path, created);
    (*created)->is_precious = false;
    return error;
}

static int settle(const AtomicFile *file)
{
    int descriptor = file->writer.descriptor, error = 0;
    if (file->mode >= 0)
        os_set_mode(descriptor, (uint32_t)file->mode);
    if (file->is_precious)
        error = os_sync(descriptor);
    if (!error)
        error = os_check_written(descriptor);
    return error;
}

static int sync_folder(const AtomicFile *file)
{
    if (!file->is_folder_due)
        return os_sync_folder(folder_of(file));
    *file->is_folder_due = true;
    return 0;
}

static int publish(AtomicFile *file)
{
    if (!file->temporary) {
        int error = link_as(file, file->path);
        if (error != EEXIST)
            return error;
        os_lock(file->writer.descriptor);
        if ((error = take_temporary_name(file, link_as)))
            return error;
    }
    int error = os_rename(file->temporary, file->path);
    if (!error)
        file->temporary = NULL;
    return error;
}

int file_commit(AtomicFile *file)
{
    int error = writer_flush(&file->writer);
    if (file_mapped_has_changed(file->writer.heap))
        error = FILE_INPUT_CHANGED;
    if (!error && !file->is_direct)
        error = settle(file);
    if (!error && !file->is_direct)
        error = publish(file);
    file->is_published = !error && !file->is_direct;
    if (file->is_published && file->is_precious)
        error = sync_folder(file);
    writer_free(&file->writer);
    file_abandon(file);
    return error;
}

int file_seal_and_commit(AtomicFile *file, const FileSeal *seal, const char *data_path)
{
    int error = 0;
    if (seal && !file->is_direct)
        error = seal->apply(seal->context, file, data_path);
    if (!error)
        error = file_commit(file);
    return error;
}

bool file_check_written(int error, const char *path, Diags *diags)
{
    if (error)
        diag_error(diags, SPAN_OF_FILE(path), "cannot write it: %s", file_error(error));
    return !error;
}

int file_make_folder(Heap *heap, const char *path)
{
    size_t length = strlen(path);
    char *part = heap_new(heap, char, length + 1);
    int error = 0;
    size_t root = os_root_length(path, length);
    for (size_t end = 1; end <= length && !error; end++) {
        part[end - 1] = path[end - 1];
        if (end > root && (end == length || os_is_separator(path[end])))
            error = os_make_folder(part);
    }
    heap_free(heap, part);
    return error;
}
