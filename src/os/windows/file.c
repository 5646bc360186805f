/* Descriptors. */
#include "os/windows/system.h"

#include <stdio.h>

#include "os/path.h"

/* A larger write to a network drive or a pipe can fail for lack of the kernel's memory. */
enum { MAX_TRANSFER = 16 << 20 };

void (*volatile windows_on_broken_pipe)(void);

HANDLE windows_handle(int descriptor)
{
    switch (descriptor) {
    case OS_STDIN: return GetStdHandle(STD_INPUT_HANDLE);
    case OS_STDOUT: return GetStdHandle(STD_OUTPUT_HANDLE);
    case OS_STDERR: return GetStdHandle(STD_ERROR_HANDLE);
    default: return descriptor < 0 ? NULL : LongToHandle(descriptor & ~DESCRIPTOR_IS_OVERLAPPED);
    }
}

int windows_stream_named(const char *path)
{
    static const char *const NAMES[] = {OS_STDIN_PATH, OS_STDOUT_PATH, "/dev/stderr"};
    for (int stream = OS_STDIN; stream <= OS_STDERR; stream++)
        if (strcmp(path, NAMES[stream]) == 0)
            return stream;
    return -1;
}

static int duplicate(int descriptor, HANDLE *copy)
{
    HANDLE self = GetCurrentProcess();
    return windows_check(
        DuplicateHandle(self, windows_handle(descriptor), self, copy, 0, FALSE, DUPLICATE_SAME_ACCESS));
}

static int open_by_name(const char *path, OpenMode mode, HANDLE *handle)
{
    WidePath wide;
    int error = windows_path(path, &wide);
    if (error)
        return error;
    DWORD access = GENERIC_READ, creation = OPEN_EXISTING, flags = FILE_ATTRIBUTE_NORMAL;
    switch (mode) {
    case OPEN_READ:
    case OPEN_READ_AT_ONCE: break;
    case OPEN_APPEND: access = windows_is_device(&wide) ? GENERIC_WRITE : FILE_GENERIC_WRITE & ~FILE_WRITE_DATA; break;
    case OPEN_TO_LOCK: flags |= FILE_FLAG_OPEN_REPARSE_POINT; break;
    case OPEN_NEW:
        access |= GENERIC_WRITE;
        creation = CREATE_NEW;
        break;
    case OPEN_NAMELESS: return ENOTSUP;
    }
    *handle = CreateFileW(wide.text, access, SHARE_ALL, NULL, creation, flags, NULL);
    error = windows_check(*handle != INVALID_HANDLE_VALUE);
    if (error == EACCES && os_file_info(path).kind == FILE_FOLDER)
        return mode == OPEN_NEW ? EEXIST : EISDIR;
    return error;
}

int os_open(const char *path, OpenMode mode, int *descriptor)
{
    HANDLE handle = NULL;
    int stream = windows_stream_named(path);
    int error = stream < 0 ? open_by_name(path, mode, &handle) : duplicate(stream, &handle);
    *descriptor = error ? -1 : HandleToLong(handle);
    return error;
}

void os_close(int *descriptor)
{
    if (*descriptor >= 0)
        CloseHandle(windows_handle(*descriptor));
    *descriptor = -1;
}

int os_rewind(int descriptor)
{
    return windows_check(SetFilePointerEx(windows_handle(descriptor), (LARGE_INTEGER){0}, NULL, FILE_BEGIN));
}

static bool is_overlapped(int descriptor)
{
    return descriptor > OS_STDERR && descriptor & DESCRIPTOR_IS_OVERLAPPED;
}

/* Reads or writes once, and waits for that. Returns a code of Windows. */
static DWORD transfer(int descriptor, bool writes, void *bytes, size_t size, DWORD *count)
{
    HANDLE handle = windows_handle(descriptor);
    OVERLAPPED progress = {0}, *pending = is_overlapped(descriptor) ? &progress : NULL;
    DWORD most = (DWORD)min(size, MAX_TRANSFER);
    *count = 0;
    BOOL is_done =
        writes ? WriteFile(handle, bytes, most, count, pending) : ReadFile(handle, bytes, most, count, pending);
    if (!is_done && pending && GetLastError() == ERROR_IO_PENDING)
        is_done = GetOverlappedResult(handle, pending, count, TRUE);
    return is_done ? ERROR_SUCCESS : GetLastError();
}

int os_read(int descriptor, void *buffer, size_t size, size_t *count)
{
    HANDLE handle = windows_handle(descriptor);
    if (windows_is_console(handle))
        return windows_read_console(handle, buffer, size, count);
    DWORD got, code = transfer(descriptor, false, buffer, size, &got);
    *count = got;
    if (!code || code == ERROR_MORE_DATA || code == ERROR_HANDLE_EOF || windows_errno(code) == EPIPE)
        return 0;
    return windows_errno(code);
}

size_t os_read_at(int descriptor, void *buffer, size_t size, uint64_t offset)
{
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD got;
    return ReadFile(windows_handle(descriptor), buffer, (DWORD)min(size, MAX_TRANSFER), &got, &place) ? got : 0;
}

int os_write(int descriptor, const void *bytes, size_t size)
{
    if (windows_is_console(windows_handle(descriptor)))
        return windows_write_console(windows_handle(descriptor), bytes, size);
    for (size_t done = 0; done < size;) {
        DWORD written, code = transfer(descriptor, true, (char *)bytes + done, size - done, &written);
        void (*on_broken_pipe)(void) = windows_on_broken_pipe;
        if (code && windows_errno(code) == EPIPE && on_broken_pipe)
            on_broken_pipe();
        if (code)
            return windows_errno(code);
        done += written;
    }
    return 0;
}

/* Closing reports nothing on Windows. */
int os_check_written(int descriptor)
{
    (void)descriptor;
    return 0;
}

int os_sync(int descriptor)
{
    int error = windows_check(FlushFileBuffers(windows_handle(descriptor)));
    return error == EINVAL ? 0 : error;
}

/* A view alone does not keep the contents of a file that is deleted, so the file stays open as long. */
Mapping os_map(int descriptor, size_t size)
{
    HANDLE file;
    if (duplicate(descriptor, &file) != 0)
        return (Mapping){0};
    void *view = NULL;
    HANDLE section = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    if (section) {
        view = MapViewOfFile(section, FILE_MAP_READ, 0, 0, size);
        CloseHandle(section);
    }
    if (view)
        return (Mapping){view, size, (intptr_t)file};
    CloseHandle(file);
    return (Mapping){0};
}

void os_unmap(Mapping mapping)
{
    UnmapViewOfFile(mapping.bytes);
    CloseHandle((HANDLE)mapping.handle);
}

/* Nobody else can read what is locked, so the lock is on a byte that no file has. */
static BOOL lock(int descriptor, DWORD flags)
{
    OVERLAPPED place = {.OffsetHigh = 1u << 30};
    return LockFileEx(windows_handle(descriptor), LOCKFILE_EXCLUSIVE_LOCK | flags, 0, 1, 0, &place);
}

void os_lock(int descriptor)
{
    lock(descriptor, 0);
}

int os_try_lock(int descriptor)
{
    int error = windows_check(lock(descriptor, LOCKFILE_FAIL_IMMEDIATELY));
    return error == EBUSY ? EWOULDBLOCK : error;
}

/* All that a mode can say here is that the file is read-only. `os_rename` passes on who may use it. */
void os_set_mode(int descriptor, uint32_t mode)
{
    FILE_BASIC_INFO change = {.FileAttributes = FILE_ATTRIBUTE_ARCHIVE};
    if (!(mode & 0200))
        change.FileAttributes |= FILE_ATTRIBUTE_READONLY;
    SetFileInformationByHandle(windows_handle(descriptor), FileBasicInfo, &change, sizeof change);
}

void os_set_access(int descriptor, FileAccess access)
{
    (void)descriptor, (void)access;
}

/* An attribute is a named stream of NTFS. */
static HANDLE open_stream(const char *path, const char *name, DWORD access, DWORD creation)
{
    PathBuffer stream;
    WidePath wide;
    if (snprintf(stream.text, sizeof stream.text, "%s:%s", path, name) >= (int)sizeof stream.text ||
        windows_path(stream.text, &wide) != 0)
        return INVALID_HANDLE_VALUE;
    return CreateFileW(wide.text, access, SHARE_ALL, NULL, creation, FILE_FLAG_OPEN_REPARSE_POINT, NULL);
}

bool os_set_attribute(int descriptor, const char *name, const void *bytes, size_t size)
{
    DWORD features;
    PathBuffer path;
    if (!GetVolumeInformationByHandleW(windows_handle(descriptor), NULL, 0, NULL, NULL, &features, NULL, 0) ||
        !(features & FILE_NAMED_STREAMS) || os_descriptor_path(descriptor, &path) != 0)
        return false;
    HANDLE stream = open_stream(path.text, name, GENERIC_WRITE, CREATE_ALWAYS);
    if (stream == INVALID_HANDLE_VALUE)
        return false;
    int error = os_write(HandleToLong(stream), bytes, size);
    CloseHandle(stream);
    return !error;
}

bool os_get_attribute(const char *path, const char *name, void *buffer, size_t capacity, size_t *size)
{
    PathBuffer absolute; /* `m:name` would be on the drive M */
    HANDLE stream = open_stream(os_absolute_path(path, &absolute), name, GENERIC_READ, OPEN_EXISTING);
    if (stream == INVALID_HANDLE_VALUE)
        return false;
    LARGE_INTEGER whole;
    *size = os_read_at(HandleToLong(stream), buffer, capacity, 0);
    bool is_whole = GetFileSizeEx(stream, &whole) && (uint64_t)whole.QuadPart == *size;
    CloseHandle(stream);
    return is_whole;
}
