/* What the files of this folder share. An `int` that is returned is 0 or an errno. */
#ifndef OS_WINDOWS_SYSTEM_H
#define OS_WINDOWS_SYSTEM_H

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <windows.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "os/file.h"

/* Whatever we have open, others may read, write, rename and delete. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

int windows_errno(DWORD code);
/* For the result of a call that fails with FALSE. */
int windows_check(BOOL succeeded);

/* Between UTF-8 and UTF-16. `capacity` counts the NUL too. */
int windows_widen(const char *text, wchar_t *wide, size_t capacity);
int windows_narrow(const wchar_t *wide, char *text, size_t capacity);
/* From `malloc`; NULL if memory runs out. */
char *windows_narrow_copy(const wchar_t *wide);

/* Paths */

enum { WIDE_PATH_CAPACITY = sizeof(PathBuffer) + 64 };

typedef struct WidePath {
    wchar_t text[WIDE_PATH_CAPACITY];
} WidePath;

/* Absolute, and after `\\?\`, which lifts the limit of 260 characters. */
int windows_path(const char *path, WidePath *wide);
/* For other programs, not all of which know `\\?\`: it has that only if it is too long without. */
int windows_plain_path(const char *path, WidePath *wide);
/* Such as `NUL`, or a pipe. */
bool windows_is_device(const WidePath *path);
/* Without `\\?\`, and with slashes. */
int windows_spell_path(const wchar_t *wide, PathBuffer *path);
/* Opens what exists, a folder too. */
int windows_open(const WidePath *path, DWORD access, DWORD flags, HANDLE *handle);

/* Descriptors. One is a standard stream, or else the number of a handle, which is a multiple of 4. */

enum { DESCRIPTOR_IS_OVERLAPPED = 1 }; /* added to that number */

HANDLE windows_handle(int descriptor);
/* The standard stream that a path such as OS_STDIN_PATH stands for, or -1. */
int windows_stream_named(const char *path);
/* What the program does on writing to a pipe that nobody reads. The library leaves it NULL. */
extern void (*volatile windows_on_broken_pipe)(void);

/* A console takes and gives UTF-16. */
bool windows_is_console(HANDLE handle);
int windows_read_console(HANDLE console, char *buffer, size_t size, size_t *count);
int windows_write_console(HANDLE console, const char *bytes, size_t size);

#endif
