/* Replacing and removing files that may be in use.
 *
 * Windows may refuse to delete or replace a file that is mapped, as our own input is, and some file systems keep the
 * name of a deleted file taken while it is open. But such a file can be renamed. So it is moved aside, and deleted when
 * its last user closes it. */
#include "os/windows/system.h"

#include <aclapi.h>
#include <stdatomic.h>

/* FileRenameInfoEx and its flags, which the headers of MinGW lack. */
enum { RENAME_INFO_EX = 22, RENAME_REPLACES = 0x01, RENAME_AS_POSIX = 0x02, RENAME_IGNORES_READ_ONLY = 0x40 };

/* A virus scanner or an indexer holds a new file for a moment. All pauses together take about a second. */
enum { LONGEST_PAUSE_MILLISECONDS = 512 };

typedef struct RenameRequest {
    DWORD flags;
    HANDLE folder;
    DWORD size;
    WidePath target;
} RenameRequest;

_Static_assert(offsetof(RenameRequest, target) == offsetof(FILE_RENAME_INFO, FileName), "it is a FILE_RENAME_INFO");

int os_give_name(int descriptor, const char *path)
{
    (void)descriptor, (void)path;
    return ENOTSUP;
}

static int move(const WidePath *from, const WidePath *to, DWORD flags)
{
    return windows_check(MoveFileExW(from->text, to->text, flags));
}

static int move_aside(const WidePath *path, WidePath *aside)
{
    enum { NAME_CAPACITY = 40 };
    static atomic_uint count;
    *aside = *path;
    wchar_t *name = wcsrchr(aside->text, '\\') + 1;
    int error = EEXIST;
    while (error == EEXIST) {
        _snwprintf(name, NAME_CAPACITY, L".regraft-%lx-%x.old", GetCurrentProcessId(), count++);
        error = move(path, aside, 0);
    }
    return error;
}

static int delete_when_closed(const WidePath *path)
{
    DWORD attributes = GetFileAttributesW(path->text);
    if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(path->text, FILE_ATTRIBUTE_NORMAL);
    HANDLE handle;
    int error = windows_open(path, DELETE, FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, &handle);
    if (!error)
        CloseHandle(handle);
    return error;
}

/* On NTFS this replaces a file that others have open. */
static int replace_as_posix(const WidePath *from, const WidePath *to)
{
    HANDLE handle;
    int error = windows_open(from, DELETE | SYNCHRONIZE, FILE_FLAG_OPEN_REPARSE_POINT, &handle);
    if (error)
        return error;
    RenameRequest request = {RENAME_REPLACES | RENAME_AS_POSIX | RENAME_IGNORES_READ_ONLY, NULL,
                             (DWORD)(wcslen(to->text) * sizeof(wchar_t)), *to};
    error = windows_check(
        SetFileInformationByHandle(handle, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX, &request, sizeof request));
    CloseHandle(handle);
    return error;
}

/* If we die between the steps, both files are whole, under names that start with `.regraft-`. */
static int replace_in_two_steps(const WidePath *from, const WidePath *to)
{
    WidePath aside;
    int error = move_aside(to, &aside);
    if (error)
        return error;
    error = move(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
    if (error)
        move(&aside, to, 0);
    else
        delete_when_closed(&aside);
    return error;
}

static int replace(const WidePath *from, const WidePath *to)
{
    if (replace_as_posix(from, to) == 0)
        return 0;
    int error = move(from, to, MOVEFILE_REPLACE_EXISTING);
    if ((error == EACCES || error == EBUSY) && GetFileAttributesW(to->text) != INVALID_FILE_ATTRIBUTES)
        return replace_in_two_steps(from, to);
    return error;
}

/* Who may use a file. `list` is NULL if that is unknown, or everybody. Give `security` to `LocalFree`. */
typedef struct Access {
    PSECURITY_DESCRIPTOR security;
    PACL list;
    SECURITY_INFORMATION inheritance;
} Access;

static Access access_of(WidePath *path)
{
    Access access = {.inheritance = UNPROTECTED_DACL_SECURITY_INFORMATION};
    if (GetNamedSecurityInfoW(path->text, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &access.list, NULL,
                              &access.security) != ERROR_SUCCESS)
        return (Access){0};
    SECURITY_DESCRIPTOR_CONTROL control;
    DWORD revision;
    if (GetSecurityDescriptorControl(access.security, &control, &revision) && control & SE_DACL_PROTECTED)
        access.inheritance = PROTECTED_DACL_SECURITY_INFORMATION;
    return access;
}

static bool is_same_access(Access a, Access b)
{
    return a.list && b.list && a.inheritance == b.inheritance && a.list->AclSize == b.list->AclSize &&
           memcmp(a.list, b.list, a.list->AclSize) == 0;
}

static void copy_access(WidePath *from, WidePath *to)
{
    Access wanted = access_of(from), present = access_of(to);
    if (wanted.list && !is_same_access(wanted, present))
        SetNamedSecurityInfoW(to->text, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION | wanted.inheritance, NULL, NULL,
                              wanted.list, NULL);
    LocalFree(wanted.security);
    LocalFree(present.security);
}

/* Waits if another try is worth it. */
static bool pause_after(int error, DWORD *milliseconds)
{
    if (error != EBUSY || *milliseconds > LONGEST_PAUSE_MILLISECONDS)
        return false;
    Sleep(*milliseconds);
    *milliseconds *= 2;
    return true;
}

int os_rename(const char *from, const char *to)
{
    WidePath source, target;
    int error = windows_path(from, &source);
    if (error || (error = windows_path(to, &target)))
        return error;
    FileKind kind = os_entry_info(to).kind;
    if (kind == FILE_FOLDER)
        return EISDIR;
    if (kind == FILE_REGULAR)
        copy_access(&target, &source);
    DWORD pause = 1;
    do
        error = replace(&source, &target);
    while (pause_after(error, &pause));
    return error;
}

int os_remove(const char *path)
{
    WidePath wide, aside;
    int error = windows_path(path, &wide);
    if (error)
        return error;
    if (os_entry_info(path).kind == FILE_FOLDER)
        return EISDIR;
    DWORD pause = 1;
    do
        error = move_aside(&wide, &aside);
    while (pause_after(error, &pause));
    if (!error && (error = delete_when_closed(&aside)))
        move(&aside, &wide, 0);
    return error;
}
