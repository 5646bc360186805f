/* Output that appears whole or not at all.
 *
 * Where the system allows, a new file has no name until it is complete, so a process that dies leaves nothing behind.
 * Elsewhere, and for the moment before a rename, it has a temporary name. That is made from the final one and is
 * locked while its writer lives, so the next writer of the same file finds what a dead one left, and removes it. */
#define _GNU_SOURCE /* NOLINT: for O_TMPFILE */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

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
    struct stat open, named;
    return fstat(descriptor, &open) == 0 && lstat(name, &named) == 0 && open.st_dev == named.st_dev &&
           open.st_ino == named.st_ino;
}

static bool remove_if_orphaned(const char *name)
{
    int descriptor = open(name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool removed = flock(descriptor, LOCK_EX | LOCK_NB) == 0 && has_name(descriptor, name) && unlink(name) == 0;
    close(descriptor);
    return removed;
}

/* Until it is locked, another writer may take it for an orphan. */
static int create_as(AtomicFile *file, const char *name)
{
    int descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    if ((flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || !has_name(descriptor, name)) {
        close(descriptor);
        return EEXIST;
    }
    file->writer.descriptor = descriptor;
    return 0;
}

static int link_as(AtomicFile *file, const char *name)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", file->writer.descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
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

static int open_folder(const AtomicFile *file, int flags)
{
    Writer folder = writer_to_memory(file->writer.heap);
    writer_printf(&folder, "%.*s.", STR_ARG(path_folder(str_of(file->path))));
    int descriptor = open(folder.data, flags | O_CLOEXEC, 0666);
    writer_free(&folder);
    return descriptor;
}

static bool create_nameless(AtomicFile *file)
{
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        file->writer.descriptor = open_folder(file, O_TMPFILE | O_RDWR);
#endif
    return file->writer.descriptor >= 0;
}

void file_abandon(AtomicFile *file)
{
    if (file->temporary)
        unlink(file->temporary);
    if (file->writer.descriptor >= 0)
        close(file->writer.descriptor);
    file->writer.descriptor = -1;
    file->temporary = NULL;
}

static void abandon_at_close(void *file)
{
    file_abandon(file);
}

/* These lead to a descriptor, even when that is open on a regular file. */
static bool names_a_descriptor(Str path)
{
    return str_starts_with(path, str_of("/dev/std")) || str_starts_with(path, str_of("/dev/fd/")) ||
           str_starts_with(path, str_of("/proc/self/fd/"));
}

/* It stays writable until it is committed, or it could not be given a note. */
void file_inherit(AtomicFile *file, const struct stat *old)
{
    file->mode = (int)(old->st_mode & 0777);
    int refused = fchown(file->writer.descriptor, old->st_uid, old->st_gid) &&
                  fchown(file->writer.descriptor, (uid_t)-1, old->st_gid);
    (void)refused;
    fchmod(file->writer.descriptor, (mode_t)file->mode | S_IRUSR | S_IWUSR);
}

int file_create(Heap *heap, const char *path, AtomicFile **created)
{
    AtomicFile *file = *created = heap_defer(heap, sizeof(AtomicFile), abandon_at_close);
    *file = (AtomicFile){writer_to_memory(heap), .mode = -1};
    size_t size = strlen(path) + 1;
    file->path = memcpy(heap_new(heap, char, size), path, size);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    file->is_direct = exists && (!S_ISREG(old.st_mode) || names_a_descriptor(str_of(path)));
    if (file->is_direct) {
        file->writer.descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        return file->writer.descriptor < 0 ? errno : 0;
    }
    int error = create_nameless(file) ? 0 : take_temporary_name(file, create_as);
    if (!error && exists)
        file_inherit(file, &old);
    return error;
}

/* Some file systems report a full disk only on closing. The descriptor itself must stay open, for its lock. */
static int settle(const AtomicFile *file)
{
    int descriptor = file->writer.descriptor;
    if (file->mode >= 0)
        fchmod(descriptor, (mode_t)file->mode);
    if (file->is_precious && fsync(descriptor) != 0 && errno != EINVAL)
        return errno;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0 ? 0 : errno;
}

static int publish(AtomicFile *file)
{
    if (!file->temporary) {
        int error = link_as(file, file->path);
        if (error != EEXIST)
            return error;
        flock(file->writer.descriptor, LOCK_EX);
        if ((error = take_temporary_name(file, link_as)))
            return error;
    }
    if (rename(file->temporary, file->path) != 0)
        return errno;
    file->temporary = NULL;
    return 0;
}

/* A folder that may be written but not read cannot be synced, nor can one on some file systems. */
static int sync_folder(const AtomicFile *file)
{
    int descriptor = open_folder(file, O_RDONLY | O_DIRECTORY);
    if (descriptor < 0)
        return errno == EACCES ? 0 : errno;
    int error = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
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
    int error = seal && !file->is_direct ? seal->apply(seal->context, file, data_path) : 0;
    return error ? error : file_commit(file);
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
