#include "os/folder.h"

#include "os/windows/system.h"

#include <sddl.h>
#include <stdio.h>

/* All rights for the system and the owner, on all that is put in it, and none from the folder above. */
#define PRIVATE_ACCESS L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;OW)"

struct Listing {
    HANDLE search; /* invalid if the folder is an empty root */
    WIN32_FIND_DATAW entry;
    bool is_entry_new;
    char name[3 * MAX_PATH];
};

int os_list_folder(const char *path, Listing **listing)
{
    *listing = NULL;
    WidePath pattern;
    int error = windows_path(path, &pattern);
    if (error)
        return error;
    wcscat(pattern.text, pattern.text[wcslen(pattern.text) - 1] == '\\' ? L"*" : L"\\*");
    Listing *opened = malloc(sizeof *opened);
    if (!opened)
        return ENOMEM;
    opened->search = FindFirstFileExW(pattern.text, FindExInfoBasic, &opened->entry, FindExSearchNameMatch, NULL, 0);
    opened->is_entry_new = opened->search != INVALID_HANDLE_VALUE;
    if (!opened->is_entry_new && GetLastError() != ERROR_FILE_NOT_FOUND) {
        error = windows_check(FALSE);
        free(opened);
        return error;
    }
    *listing = opened;
    return 0;
}

int os_next_entry(Listing *listing, const char **name)
{
    const wchar_t *found = listing->entry.cFileName;
    *name = NULL;
    if (listing->search == INVALID_HANDLE_VALUE)
        return 0;
    do {
        if (!listing->is_entry_new && !FindNextFileW(listing->search, &listing->entry))
            return windows_check(GetLastError() == ERROR_NO_MORE_FILES);
        listing->is_entry_new = false;
    } while (wcscmp(found, L".") == 0 || wcscmp(found, L"..") == 0);
    *name = listing->name;
    return windows_narrow(found, listing->name, sizeof listing->name);
}

void os_close_listing(Listing **listing)
{
    if (*listing && (*listing)->search != INVALID_HANDLE_VALUE)
        FindClose((*listing)->search);
    free(*listing);
    *listing = NULL;
}

int os_current_folder(PathBuffer *path)
{
    WidePath wide;
    int error = windows_path(".", &wide);
    return error ? error : windows_spell_path(wide.text, path);
}

static int make_folder(const char *path, SECURITY_ATTRIBUTES *security)
{
    WidePath wide;
    int error = windows_path(path, &wide);
    return error ? error : windows_check(CreateDirectoryW(wide.text, security));
}

/* A root that exists gives another error than a folder does. */
int os_make_folder(const char *path)
{
    int error = make_folder(path, NULL);
    return error == EEXIST || (error && os_entry_info(path).kind != FILE_MISSING) ? 0 : error;
}

/* Not every file system can flush a folder, and they refuse in many ways. */
int os_sync_folder(const char *path)
{
    WidePath wide;
    HANDLE folder;
    if (windows_path(path, &wide) == 0 && windows_open(&wide, FILE_APPEND_DATA, 0, &folder) == 0) {
        FlushFileBuffers(folder);
        CloseHandle(folder);
    }
    return 0;
}

const char *os_temporary_folder(void)
{
    static _Thread_local PathBuffer folder;
    WidePath wide;
    DWORD length = GetTempPathW(WIDE_PATH_CAPACITY, wide.text);
    if (!length || length >= WIDE_PATH_CAPACITY)
        return ".";
    wide.text[length - 1] = 0; /* a backslash */
    return windows_spell_path(wide.text, &folder) == 0 ? folder.text : ".";
}

int os_make_private_folder(char *path)
{
    enum { DIGITS = 6, MAX_TRIES = 1000 };
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(PRIVATE_ACCESS, SDDL_REVISION_1,
                                                              &security.lpSecurityDescriptor, NULL))
        return windows_check(FALSE);
    int error = EEXIST;
    for (int tries = 0; error == EEXIST && tries < MAX_TRIES; tries++) {
        LARGE_INTEGER now;
        QueryPerformanceCounter(&now);
        snprintf(path + strlen(path) - DIGITS, DIGITS + 1, "%06lx", now.LowPart & 0xFFFFFF);
        error = make_folder(path, &security);
    }
    LocalFree(security.lpSecurityDescriptor);
    return error;
}

/* Recursive, as folders nest. */
void os_empty_folder(const char *path)
{
    Listing *listing;
    if (os_entry_info(path).kind != FILE_FOLDER || os_list_folder(path, &listing) != 0)
        return;
    for (const char *name; os_next_entry(listing, &name) == 0 && name;) {
        PathBuffer entry;
        int length = snprintf(entry.text, sizeof entry.text, "%s/%s", path, name);
        if (length < (int)sizeof entry.text && os_remove(entry.text) == EISDIR)
            os_remove_folder(entry.text);
    }
    os_close_listing(&listing);
}

void os_remove_folder(const char *path)
{
    os_empty_folder(path);
    WidePath wide;
    if (windows_path(path, &wide) == 0)
        RemoveDirectoryW(wide.text);
}
