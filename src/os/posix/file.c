#define _GNU_SOURCE /* NOLINT: for O_TMPFILE */
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#ifdef __APPLE__
#define st_mtim st_mtimespec
/* From <sys/xattr.h>, which is not among the headers that Zig has for a cross build. */
#define XATTR_NOFOLLOW 1
ssize_t getxattr(const char *path, const char *name, void *value, size_t size, uint32_t position, int options);
int fsetxattr(int descriptor, const char *name, const void *value, size_t size, uint32_t position, int options);
#endif

#define DESCRIPTOR_FOLDER "/proc/self/fd/"

/* macOS refuses to read or write 2 GiB in one call. */
static size_t chunk_size(size_t size)
{
    return size < 1 << 30 ? size : 1 << 30;
}

_Static_assert(sizeof(PathBuffer) >= PATH_MAX, "realpath fills that much");

/* For the result of a call that fails with a negative one. */
static int error_of(ssize_t result)
{
    return result < 0 ? errno : 0;
}

/* What is known of a file */

static FileKind kind_of(mode_t mode)
{
    switch (mode & S_IFMT) {
    case S_IFREG: return FILE_REGULAR;
    case S_IFDIR: return FILE_FOLDER;
    case S_IFLNK: return FILE_LINK;
    default: return FILE_SPECIAL;
    }
}

static FileInfo info_of(int result, const struct stat *status)
{
    if (result != 0)
        return (FileInfo){FILE_MISSING, .error = errno};
    return (FileInfo){
        .kind = kind_of(status->st_mode),
        .id = {status->st_dev, status->st_ino},
        .access = {status->st_mode & 0777, status->st_uid, status->st_gid},
        .size = (uint64_t)status->st_size,
        .name_count = status->st_nlink,
        .modified_seconds = status->st_mtim.tv_sec,
        .modified_nanoseconds = status->st_mtim.tv_nsec,
    };
}

FileInfo os_file_info(const char *path)
{
    struct stat status;
    return info_of(stat(path, &status), &status);
}

FileInfo os_entry_info(const char *path)
{
    struct stat status;
    return info_of(lstat(path, &status), &status);
}

FileInfo os_descriptor_info(int descriptor)
{
    struct stat status;
    return info_of(fstat(descriptor, &status), &status);
}

bool os_is_same_file(FileInfo a, FileInfo b)
{
    return a.kind != FILE_MISSING && b.kind != FILE_MISSING && a.id.device == b.id.device && a.id.inode == b.id.inode;
}

int os_check_writable(const char *path)
{
    return error_of(access(path, W_OK));
}

bool os_names_descriptor(const char *path)
{
    static const char *const PREFIXES[] = {"/dev/std", "/dev/fd/", DESCRIPTOR_FOLDER, NULL};
    for (const char *const *prefix = PREFIXES; *prefix; prefix++)
        if (strncmp(path, *prefix, strlen(*prefix)) == 0)
            return true;
    return false;
}

/* Descriptors */

/* 0 if such a file cannot be made, or could not be named later. */
static int nameless_flags(void)
{
#ifdef O_TMPFILE
    if (access(DESCRIPTOR_FOLDER, X_OK) == 0)
        return O_TMPFILE | O_RDWR;
#endif
    return 0;
}

int os_open(const char *path, OpenMode mode, int *descriptor)
{
    int flags = 0;
    *descriptor = -1;
    switch (mode) {
    case OPEN_READ: flags = O_RDONLY; break;
    case OPEN_READ_AT_ONCE: flags = O_RDONLY | O_NONBLOCK; break;
    case OPEN_APPEND: flags = O_WRONLY | O_APPEND; break;
    case OPEN_TO_LOCK: flags = O_RDWR | O_NOFOLLOW | O_NONBLOCK; break;
    case OPEN_NEW: flags = O_RDWR | O_CREAT | O_EXCL; break;
    case OPEN_NAMELESS:
        flags = nameless_flags();
        if (!flags)
            return ENOTSUP;
    }
    *descriptor = open(path, flags | O_CLOEXEC, 0666);
    return error_of(*descriptor);
}

void os_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

int os_rewind(int descriptor)
{
    return error_of(lseek(descriptor, 0, SEEK_SET));
}

int os_read(int descriptor, void *buffer, size_t size, size_t *count)
{
    ssize_t got = read(descriptor, buffer, chunk_size(size));
    *count = got < 0 ? 0 : (size_t)got;
    return error_of(got);
}

size_t os_read_at(int descriptor, void *buffer, size_t size, uint64_t offset)
{
    ssize_t got = pread(descriptor, buffer, chunk_size(size), (off_t)offset);
    return got < 0 ? 0 : (size_t)got;
}

int os_write(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, chunk_size(size - done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* It closes a copy, so that the descriptor keeps its lock. */
int os_check_written(int descriptor)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return errno;
    return error_of(close(copy));
}

int os_sync(int descriptor)
{
#ifdef F_FULLFSYNC /* on macOS, fsync leaves the contents in the disk's own cache */
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return 0;
#endif
    if (fsync(descriptor) == 0 || errno == EINVAL)
        return 0;
    return errno;
}

Mapping os_map(int descriptor, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    return (Mapping){bytes == MAP_FAILED ? NULL : bytes, .size = size};
}

void os_unmap(Mapping mapping)
{
    munmap(mapping.bytes, mapping.size);
}

void os_lock(int descriptor)
{
    flock(descriptor, LOCK_EX);
}

int os_try_lock(int descriptor)
{
    return error_of(flock(descriptor, LOCK_EX | LOCK_NB));
}

void os_set_mode(int descriptor, uint32_t mode)
{
    fchmod(descriptor, (mode_t)mode);
}

void os_set_access(int descriptor, FileAccess access)
{
    bool refused = fchown(descriptor, access.user, access.group) && fchown(descriptor, (uid_t)-1, access.group);
    (void)refused;
    os_set_mode(descriptor, access.mode | S_IRUSR | S_IWUSR);
}

bool os_set_attribute(int descriptor, const char *name, const void *bytes, size_t size)
{
#ifdef __linux__
    return fsetxattr(descriptor, name, bytes, size, 0) == 0;
#elif defined __APPLE__
    return fsetxattr(descriptor, name, bytes, size, 0, 0) == 0;
#else
    (void)descriptor, (void)name, (void)bytes, (void)size;
    return false;
#endif
}

bool os_get_attribute(const char *path, const char *name, void *buffer, size_t capacity, size_t *size)
{
#ifdef __linux__
    ssize_t got = lgetxattr(path, name, buffer, capacity);
    *size = (size_t)got;
    return got >= 0;
#elif defined __APPLE__
    ssize_t got = getxattr(path, name, buffer, capacity, 0, XATTR_NOFOLLOW);
    *size = (size_t)got;
    return got >= 0;
#else
    (void)path, (void)name, (void)buffer, (void)capacity, (void)size;
    return false;
#endif
}

/* Names */

static const char *link_to(int descriptor, PathBuffer *link)
{
    snprintf(link->text, sizeof link->text, DESCRIPTOR_FOLDER "%d", descriptor);
    return link->text;
}

int os_give_name(int descriptor, const char *path)
{
    PathBuffer link;
    return error_of(linkat(AT_FDCWD, link_to(descriptor, &link), AT_FDCWD, path, AT_SYMLINK_FOLLOW));
}

int os_rename(const char *from, const char *to)
{
    return error_of(rename(from, to));
}

int os_remove(const char *path)
{
    return error_of(unlink(path));
}

int os_real_path(const char *path, PathBuffer *real)
{
    return realpath(path, real->text) ? 0 : errno;
}

int os_descriptor_path(int descriptor, PathBuffer *real)
{
#ifdef F_GETPATH
    return error_of(fcntl(descriptor, F_GETPATH, real->text));
#else
    PathBuffer link;
    return os_real_path(link_to(descriptor, &link), real);
#endif
}

int os_read_link(const char *path, PathBuffer *target)
{
    ssize_t length = readlink(path, target->text, sizeof target->text - 1);
    if (length >= 0)
        target->text[length] = '\0';
    return error_of(length);
}
