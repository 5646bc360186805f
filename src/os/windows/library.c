#include "os/library.h"

#include "os/windows/system.h"

/* Windows checks that itself. */
bool os_library_is_truncated(const char *bytes, size_t size)
{
    (void)bytes, (void)size;
    return false;
}

static const char *explain(DWORD code)
{
    switch (code) {
    case ERROR_MOD_NOT_FOUND: return "a DLL that it needs is missing";
    case ERROR_PROC_NOT_FOUND: return "a function that it needs is missing";
    case ERROR_DLL_INIT_FAILED: return "its DllMain failed";
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_INVALID_MODULETYPE: return "it is no DLL for this machine";
    default: return strerror(windows_errno(code));
    }
}

/* The DLLs that it needs may lie beside it. */
SharedLibrary *os_library_open(const char *path, const char **why)
{
    WidePath wide;
    int error = windows_plain_path(path, &wide);
    if (error) {
        *why = strerror(error);
        return NULL;
    }
    if (!wcschr(wcsrchr(wide.text, '\\'), '.')) /* or `.dll` would be added */
        wcscat(wide.text, L".");
    DWORD usual;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &usual); /* no dialog */
    HMODULE library =
        LoadLibraryExW(wide.text, NULL, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library)
        *why = explain(GetLastError());
    SetThreadErrorMode(usual, NULL);
    return (SharedLibrary *)library;
}

const void *os_library_find(SharedLibrary *library, const char *name)
{
    return (const void *)GetProcAddress((HMODULE)library, name);
}
