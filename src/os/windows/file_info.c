/* What is known of a file, and where its name leads. */
#include "os/windows/system.h"

#include <winioctl.h>

#define TICKS_BEFORE_1970 116444736000000000

enum { TICKS_PER_SECOND = 10000000, NANOSECONDS_PER_TICK = 100 };

int windows_open(const WidePath *path, DWORD access, DWORD flags, HANDLE *handle)
{
    *handle = CreateFileW(path->text, access, SHARE_ALL, NULL, OPEN_EXISTING, flags | FILE_FLAG_BACKUP_SEMANTICS, NULL);
    return windows_check(*handle != INVALID_HANDLE_VALUE);
}

static int path_of(HANDLE handle, PathBuffer *real)
{
    WidePath wide;
    DWORD length = GetFinalPathNameByHandleW(handle, wide.text, WIDE_PATH_CAPACITY, 0);
    if (!length)
        return windows_check(FALSE);
    if (length >= WIDE_PATH_CAPACITY)
        return ENAMETOOLONG;
    return windows_spell_path(wide.text, real);
}

static uint64_t join(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

/* ReFS needs 128 bits to tell files apart. Some network drives number no file, which leaves its path. */
static FileId id_of(HANDLE handle, const BY_HANDLE_FILE_INFORMATION *status)
{
    const uint64_t multiplier = 0x9E3779B97F4A7C15;
    FileId id = {status->dwVolumeSerialNumber, join(status->nFileIndexHigh, status->nFileIndexLow)};
    FILE_ID_INFO long_id;
    if (GetFileInformationByHandleEx(handle, FileIdInfo, &long_id, sizeof long_id)) {
        uint64_t halves[2];
        memcpy(halves, &long_id.FileId, sizeof halves);
        id.inode = halves[0] ^ halves[1] * multiplier;
    }
    PathBuffer real;
    if ((id.inode == 0 || id.inode == UINT64_MAX) && path_of(handle, &real) == 0)
        for (const char *at = real.text; *at; at++)
            id.inode = (id.inode ^ (unsigned char)*at) * multiplier;
    return id;
}

/* Symbolic links and junctions stand for another name. Other reparse points, such as files in a cloud, do not. */
static FileKind kind_of(HANDLE handle, DWORD attributes)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    if (attributes & FILE_ATTRIBUTE_REPARSE_POINT &&
        GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &tag, sizeof tag) &&
        IsReparseTagNameSurrogate(tag.ReparseTag))
        return FILE_LINK;
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR;
}

static FileInfo info_of(HANDLE handle)
{
    DWORD type = GetFileType(handle);
    if (type == FILE_TYPE_CHAR || type == FILE_TYPE_PIPE)
        return (FileInfo){.kind = FILE_SPECIAL};
    BY_HANDLE_FILE_INFORMATION status;
    if (!GetFileInformationByHandle(handle, &status))
        return (FileInfo){FILE_MISSING, .error = windows_check(FALSE)};
    FILETIME written = status.ftLastWriteTime;
    int64_t ticks = (int64_t)join(written.dwHighDateTime, written.dwLowDateTime) - TICKS_BEFORE_1970;
    return (FileInfo){
        .kind = kind_of(handle, status.dwFileAttributes),
        .id = id_of(handle, &status),
        .access.mode = status.dwFileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666,
        .size = join(status.nFileSizeHigh, status.nFileSizeLow),
        .name_count = status.nNumberOfLinks,
        .modified_seconds = ticks / TICKS_PER_SECOND,
        .modified_nanoseconds = ticks % TICKS_PER_SECOND * NANOSECONDS_PER_TICK,
    };
}

/* A device is not opened, since that would use up the one connection that a pipe may have. */
static FileInfo info_by_name(const char *path, DWORD flags)
{
    if (os_names_descriptor(path))
        return os_descriptor_info(windows_stream_named(path));
    WidePath wide;
    HANDLE handle;
    int error = windows_path(path, &wide);
    if (!error && windows_is_device(&wide))
        return (FileInfo){.kind = FILE_SPECIAL};
    if (error || (error = windows_open(&wide, FILE_READ_ATTRIBUTES, flags, &handle)))
        return (FileInfo){FILE_MISSING, .error = error};
    FileInfo info = info_of(handle);
    CloseHandle(handle);
    return info;
}

FileInfo os_file_info(const char *path)
{
    return info_by_name(path, 0);
}

FileInfo os_entry_info(const char *path)
{
    return info_by_name(path, FILE_FLAG_OPEN_REPARSE_POINT);
}

/* What is open but cannot be described can still be read or written as a stream. */
FileInfo os_descriptor_info(int descriptor)
{
    FileInfo info = info_of(windows_handle(descriptor));
    if (info.error && GetFileType(windows_handle(descriptor)) != FILE_TYPE_UNKNOWN)
        return (FileInfo){.kind = FILE_SPECIAL};
    return info;
}

bool os_is_same_file(FileInfo a, FileInfo b)
{
    return a.id.inode && a.id.device == b.id.device && a.id.inode == b.id.inode;
}

int os_check_writable(const char *path)
{
    int descriptor, error = os_open(path, OPEN_APPEND, &descriptor);
    os_close(&descriptor);
    return error;
}

bool os_names_descriptor(const char *path)
{
    return windows_stream_named(path) >= 0;
}

int os_real_path(const char *path, PathBuffer *real)
{
    if (os_names_descriptor(path))
        return os_descriptor_path(windows_stream_named(path), real);
    WidePath wide;
    HANDLE handle;
    int error = windows_path(path, &wide);
    if (!error && windows_is_device(&wide))
        return windows_spell_path(wide.text, real);
    if (error || (error = windows_open(&wide, 0, 0, &handle)))
        return error;
    error = path_of(handle, real);
    CloseHandle(handle);
    return error;
}

int os_descriptor_path(int descriptor, PathBuffer *real)
{
    return path_of(windows_handle(descriptor), real);
}

/* REPARSE_DATA_BUFFER, which only the headers for drivers declare. */
typedef struct ReparsePoint {
    DWORD tag;
    WORD size, reserved;
    WORD target_offset, target_size, shown_offset, shown_size;        /* in bytes, among the names */
    wchar_t rest[MAXIMUM_REPARSE_DATA_BUFFER_SIZE / sizeof(wchar_t)]; /* the flags of a symbolic link, then the names */
} ReparsePoint;

int os_read_link(const char *path, PathBuffer *target)
{
    WidePath wide;
    HANDLE handle;
    int error = windows_path(path, &wide);
    if (!error && windows_is_device(&wide))
        error = EINVAL;
    if (error || (error = windows_open(&wide, 0, FILE_FLAG_OPEN_REPARSE_POINT, &handle)))
        return error;
    ReparsePoint point;
    DWORD size;
    bool is_link = DeviceIoControl(handle, FSCTL_GET_REPARSE_POINT, NULL, 0, &point, sizeof point, &size, NULL) &&
                   (point.tag == IO_REPARSE_TAG_SYMLINK || point.tag == IO_REPARSE_TAG_MOUNT_POINT);
    CloseHandle(handle);
    if (!is_link)
        return EINVAL;
    size_t flags_size = point.tag == IO_REPARSE_TAG_SYMLINK ? sizeof(DWORD) : 0;
    size_t start = (flags_size + point.target_offset) / sizeof(wchar_t), length = point.target_size / sizeof(wchar_t);
    if (start + length >= ARRAYSIZE(point.rest))
        return ENAMETOOLONG;
    wchar_t *name = point.rest + start;
    name[length] = 0;
    if (wcsncmp(name, L"\\??\\", 4) == 0) /* the kernel's spelling of `\\?\` */
        name[1] = '\\';
    return windows_spell_path(name, target);
}
