/* UTF-8 from and to a console, whatever its code page. */
#include "os/windows/system.h"

enum { CHUNK = 2048, CTRL_Z = 26, HANDLER_MILLISECONDS = 50 };

bool windows_is_console(HANDLE handle)
{
    DWORD mode;
    return GetFileType(handle) == FILE_TYPE_CHAR && GetConsoleMode(handle, &mode);
}

/* A line, with a newline alone at its end. Ctrl-Z at its start is the end of the input. */
static int read_line(HANDLE console, char *line, size_t capacity)
{
    wchar_t wide[CHUNK + 2];
    DWORD length = 0, more = 0;
    *line = '\0';
    SetLastError(ERROR_SUCCESS);
    BOOL is_read = ReadConsoleW(console, wide, CHUNK, &length, NULL);
    if (!length && GetLastError() == ERROR_OPERATION_ABORTED) {
        Sleep(HANDLER_MILLISECONDS); /* Ctrl-C is handled on another thread, which has yet to start */
        return EINTR;
    }
    if (!is_read || !length || wide[0] == CTRL_Z)
        return windows_check(is_read);
    if (IS_HIGH_SURROGATE(wide[length - 1]) && ReadConsoleW(console, wide + length, 1, &more, NULL))
        length += more;
    DWORD kept = 0;
    for (DWORD i = 0; i < length; i++)
        if (wide[i] != '\r')
            wide[kept++] = wide[i];
    wide[kept] = 0;
    return kept ? windows_narrow(wide, line, capacity) : EINTR;
}

int windows_read_console(HANDLE console, char *buffer, size_t size, size_t *count)
{
    static char unread[3 * CHUNK + 4]; /* a process has one console */
    int error = *unread ? 0 : read_line(console, unread, sizeof unread);
    size_t length = strlen(unread);
    *count = min(length, size);
    memcpy(buffer, unread, *count);
    memmove(unread, unread + *count, length - *count + 1);
    return error;
}

/* How many bytes at the end are only the start of a character. */
static size_t count_unfinished(const unsigned char *bytes, size_t size)
{
    for (size_t count = 1; count <= min(size, 3); count++) {
        unsigned char byte = bytes[size - count];
        size_t needed = 1u + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
        if ((byte & 0xC0) != 0x80)
            return needed > count ? count : 0;
    }
    return 0;
}

int windows_write_console(HANDLE console, const char *bytes, size_t size)
{
    static _Thread_local char chunk[CHUNK];
    static _Thread_local size_t kept; /* from the last write, which ended within a character */
    while (size) {
        size_t taken = min(size, CHUNK - kept), filled = kept + taken;
        memcpy(chunk + kept, bytes, taken);
        bytes += taken;
        size -= taken;
        kept = count_unfinished((unsigned char *)chunk, filled);
        wchar_t wide[CHUNK];
        DWORD length = (DWORD)MultiByteToWideChar(CP_UTF8, 0, chunk, (int)(filled - kept), wide, CHUNK);
        memmove(chunk, chunk + filled - kept, kept);
        for (DWORD done = 0, written; done < length; done += written)
            if (!WriteConsoleW(console, wide + done, length - done, &written, NULL))
                return windows_check(FALSE);
    }
    return 0;
}
