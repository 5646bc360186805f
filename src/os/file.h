/* Files, by name and by descriptor. An `int` that is returned is 0 or an errno. */
#ifndef OS_FILE_H
#define OS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OS_STDIN, OS_STDOUT, OS_STDERR };

#define OS_STDIN_PATH "/dev/stdin"
#define OS_STDOUT_PATH "/dev/stdout"

/* What is known of a file */

typedef enum FileKind { FILE_MISSING, FILE_REGULAR, FILE_FOLDER, FILE_LINK, FILE_SPECIAL } FileKind;

/* The same under each of a file's names. */
typedef struct FileId {
    uint64_t device, inode;
} FileId;

typedef struct FileAccess {
    uint32_t mode, user, group; /* `mode` has one bit for each permission */
} FileAccess;

typedef struct FileInfo {
    FileKind kind;
    int error; /* why it is FILE_MISSING; the rest is then zero */
    FileId id;
    FileAccess access;
    uint64_t size, name_count;
    int64_t modified_seconds, modified_nanoseconds;
} FileInfo;

/* Of what a link leads to. */
FileInfo os_file_info(const char *path);
/* Of a link itself. */
FileInfo os_entry_info(const char *path);
FileInfo os_descriptor_info(int descriptor);
/* False if either is missing. */
bool os_is_same_file(FileInfo a, FileInfo b);
int os_check_writable(const char *path);
/* Whether the path stands for an open descriptor, even one of a regular file. */
bool os_names_descriptor(const char *path);

/* Descriptors */

typedef enum OpenMode {
    OPEN_READ,
    OPEN_READ_AT_ONCE, /* it does not wait for the other end of a pipe */
    OPEN_APPEND,
    OPEN_TO_LOCK, /* it neither follows a link nor waits */
    OPEN_NEW,     /* to read and write; EEXIST if the name is taken */
    OPEN_NAMELESS /* a new file in that folder, for `os_give_name`; not every system can */
} OpenMode;

/* `*descriptor` is negative after a failure. No child process inherits it. */
int os_open(const char *path, OpenMode mode, int *descriptor);
/* Takes a negative one too, and leaves it so. */
void os_close(int *descriptor);
int os_rewind(int descriptor);
/* `*count` is 0 only at the end. EINTR if a signal came first. */
int os_read(int descriptor, void *buffer, size_t size, size_t *count);
/* How many bytes it read: 0 after an error too. */
size_t os_read_at(int descriptor, void *buffer, size_t size, uint64_t offset);
/* All of it. EFAULT if the bytes lie in a mapping that has lost its file. */
int os_write(int descriptor, const void *bytes, size_t size);
/* Reports what some file systems would report only on closing, such as a full disk. */
int os_check_written(int descriptor);
/* Waits until the contents are on the disk, where the file system can tell. */
int os_sync(int descriptor);

typedef struct Mapping {
    void *bytes; /* NULL if the file cannot be mapped */
    size_t size;
    intptr_t handle;
} Mapping;

/* Read-only, and it outlives the descriptor. */
Mapping os_map(int descriptor, size_t size);
void os_unmap(Mapping mapping);

/* A lock lasts until its descriptor is closed. The second gives EWOULDBLOCK if another holds it. */
void os_lock(int descriptor);
int os_try_lock(int descriptor);

/* Both do as much as this user may. */
void os_set_mode(int descriptor, uint32_t mode);
void os_set_access(int descriptor, FileAccess access); /* the owner can still read and write */

/* Extended attributes. False if the system has none, or the file lacks this one. A link is not followed. */
bool os_set_attribute(int descriptor, const char *name, const void *bytes, size_t size);
bool os_get_attribute(const char *path, const char *name, void *buffer, size_t capacity, size_t *size);

/* Names */

/* For a file that was opened as OPEN_NAMELESS. EEXIST if the name is taken. */
int os_give_name(int descriptor, const char *path);
/* Replaces `to`, even if it is mapped. It takes one step wherever the system allows that. */
int os_rename(const char *from, const char *to);
int os_remove(const char *path);

typedef struct PathBuffer {
    char text[4096];
} PathBuffer;

/* Absolute, and free of links, `.` and `..`. The file must exist. */
int os_real_path(const char *path, PathBuffer *real);
int os_descriptor_path(int descriptor, PathBuffer *real);
int os_read_link(const char *path, PathBuffer *target);

#endif
