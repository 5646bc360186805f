#include "os/process.h"

#include "os/windows/system.h"

#include <stdatomic.h>
#include <stdio.h>

#include "os/signals.h"

enum { MAX_COMMAND = 32767, TICK_MILLISECONDS = 20, PIPE_BYTES = 1 << 16, EXIT_NOT_FOUND = 9009 };

const ShellSyntax OS_SHELL = {
    .quotes = "\"",
    .escape = '^',
    .plain_quote = '"',
    .quoted_plain_quote = "\"\"",
    .file = "\"%" OS_FILE_VARIABLE "%\"",
    .file_in_double_quotes = "%" OS_FILE_VARIABLE "%",
};

/* A virtual environment has it beside its scripts, and an installation in the folder above. */
const char *const OS_PYTHON_NAMES[] = {"python", "../python", NULL};

/* Starting */

/* The job holds the process and all that it starts, so that all of it can be ended. */
typedef struct Child {
    HANDLE process, job;
} Child;

static HANDLE inheritable(HANDLE handle)
{
    HANDLE self = GetCurrentProcess(), copy;
    if (handle && handle != INVALID_HANDLE_VALUE &&
        DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS))
        return copy;
    return NULL;
}

/* It inherits only its standard streams, whatever other threads are starting at the time. */
static int start(const WidePath *program, wchar_t *line, HANDLE input, HANDLE output, HANDLE errors, Child *child)
{
    HANDLE streams[] = {inheritable(input), inheritable(output), inheritable(errors)};
    size_t count = streams[2] ? 3 : 2;
    max_align_t room[8];
    SIZE_T size = sizeof room;
    STARTUPINFOEXW startup = {
        {.cb = sizeof startup,
         .dwFlags = STARTF_USESTDHANDLES,
         .hStdInput = streams[0],
         .hStdOutput = streams[1],
         .hStdError = streams[2]},
        (void *)room,
    };
    PROCESS_INFORMATION started;
    int error = windows_check(InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size));
    if (!error) {
        error = windows_check(UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                                        streams, count * sizeof(HANDLE), NULL, NULL) &&
                              CreateProcessW(program->text, line, NULL, NULL, TRUE,
                                             CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT, NULL, NULL,
                                             &startup.StartupInfo, &started));
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    }
    for (size_t i = 0; i < count; i++)
        CloseHandle(streams[i]);
    if (error)
        return error;
    *child = (Child){started.hProcess, CreateJobObjectW(NULL, NULL)};
    AssignProcessToJobObject(child->job, child->process);
    ResumeThread(started.hThread);
    CloseHandle(started.hThread);
    return 0;
}

static void terminate(Child child)
{
    TerminateJobObject(child.job, EXIT_FAILURE);
    TerminateProcess(child.process, EXIT_FAILURE);
}

/* Returns its exit code. */
static DWORD finish(Child child)
{
    DWORD code = EXIT_FAILURE;
    WaitForSingleObject(child.process, INFINITE);
    GetExitCodeProcess(child.process, &code);
    CloseHandle(child.process);
    CloseHandle(child.job);
    return code;
}

/* Shell commands */

/* With /s, cmd drops the outer quotes and reads the rest as if it had been typed. */
static int start_shell(const char *script, HANDLE input, HANDLE log, Child *child)
{
    WidePath shell;
    if (!GetSystemDirectoryW(shell.text, MAX_PATH))
        return windows_check(FALSE);
    wcscat(shell.text, L"\\cmd.exe");
    wchar_t line[MAX_COMMAND] = L"cmd /d /v:off /s /c \"";
    size_t length = wcslen(line);
    int error = windows_widen(script, line + length, MAX_COMMAND - length - 1);
    if (error)
        return error;
    wcscat(line, L"\"");
    return start(&shell, line, input, log, log, child);
}

static ShellEnd await_shell(Child child)
{
    while (!os_stop_was_asked() && WaitForSingleObject(child.process, TICK_MILLISECONDS) == WAIT_TIMEOUT)
        continue;
    bool is_stopped = os_stop_was_asked();
    if (is_stopped)
        terminate(child);
    DWORD code = finish(child);
    if (is_stopped)
        return SHELL_STOPPED;
    if (code == EXIT_NOT_FOUND)
        return SHELL_CANNOT_RUN;
    return code ? SHELL_FAILED : SHELL_SUCCEEDED;
}

int os_run_shell(const ShellCommand *command, ShellEnd *end)
{
    WidePath file, log_path;
    int error = windows_plain_path(command->file, &file);
    if (error || (error = windows_path(command->log, &log_path)) ||
        (error = windows_check(SetEnvironmentVariableW(L"" OS_FILE_VARIABLE, file.text))))
        return error;
    HANDLE log = CreateFileW(log_path.text, GENERIC_WRITE, SHARE_ALL, NULL, OPEN_ALWAYS, 0, NULL);
    if (log == INVALID_HANDLE_VALUE)
        return windows_check(FALSE);
    SetFilePointer(log, 0, NULL, FILE_END);
    int nothing;
    Child child = {0};
    error = os_open("NUL", OPEN_READ, &nothing);
    if (!error)
        error = start_shell(command->script, windows_handle(nothing), log, &child);
    os_close(&nothing);
    CloseHandle(log);
    if (!error)
        *end = await_shell(child);
    return error;
}

/* Processes to talk to */

/* Never a batch file, whose arguments cmd would read as commands. */
static bool find_in(const char *folder, int folder_length, const char *name, WidePath *found)
{
    size_t length = strlen(name);
    const char *extension = length > 4 && _stricmp(name + length - 4, ".exe") == 0 ? "" : ".exe";
    PathBuffer path;
    if (snprintf(path.text, sizeof path.text, "%.*s%s%s%s", folder_length, folder, folder_length ? "/" : "", name,
                 extension) >= (int)sizeof path.text ||
        windows_plain_path(path.text, found) != 0)
        return false;
    DWORD attributes = GetFileAttributesW(found->text);
    return attributes != INVALID_FILE_ATTRIBUTES && !(attributes & FILE_ATTRIBUTE_DIRECTORY);
}

bool os_is_executable(const char *path)
{
    WidePath found;
    return find_in("", 0, path, &found);
}

/* The search of Windows would start in the current folder, which may have come with a model. */
static bool find_program(const char *name, WidePath *found)
{
    if (strpbrk(name, "/\\:"))
        return find_in("", 0, name, found);
    const wchar_t *wide = _wgetenv(L"PATH");
    char *folders = wide ? windows_narrow_copy(wide) : NULL;
    bool is_found = false;
    for (const char *at = folders; at && !is_found && *(at += strspn(at, ";\""));) {
        size_t length = strcspn(at, ";\"");
        is_found = find_in(at, (int)length, name, found);
        at += length;
    }
    free(folders);
    return is_found;
}

/* Adds a word as the C library will read it back: backslashes are doubled only before a quote. `line` has room. */
static void add_word(wchar_t *line, const wchar_t *word)
{
    wchar_t *end = line + wcslen(line);
    if (end > line)
        *end++ = ' ';
    *end++ = '"';
    for (size_t backslashes = 0;; word++) {
        if (!*word || *word == '"')
            for (size_t i = 0; i < backslashes + (*word == '"'); i++)
                *end++ = '\\';
        if (!*word)
            break;
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        *end++ = *word;
    }
    wcscpy(end, L"\"");
}

/* Unlike an anonymous pipe, it goes both ways, and we can wait for it with a limit. */
static int make_pipe(HANDLE *ours, HANDLE *theirs)
{
    static atomic_uint count;
    wchar_t name[64];
    _snwprintf(name, ARRAYSIZE(name), L"\\\\.\\pipe\\regraft-%lx-%x", GetCurrentProcessId(), count++);
    *ours = CreateNamedPipeW(name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                             PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    if (*ours == INVALID_HANDLE_VALUE)
        return windows_check(FALSE);
    *theirs = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    int error = windows_check(*theirs != INVALID_HANDLE_VALUE);
    if (error)
        CloseHandle(*ours);
    return error;
}

/* Only the lower half of a handle counts, so `Coprocess.handle` holds two. */
static Child child_of(const Coprocess *process)
{
    return (Child){LongToHandle((LONG)process->handle), LongToHandle((LONG)(process->handle >> 32))};
}

int os_coprocess_start(Coprocess *process, const char *program, const char *argument)
{
    *process = (Coprocess){.descriptor = -1};
    WidePath path, word = {0};
    if (!find_program(program, &path))
        return ENOENT;
    HANDLE ours = NULL, theirs = NULL;
    int error = argument ? windows_widen(argument, word.text, WIDE_PATH_CAPACITY) : 0;
    if (error || (error = make_pipe(&ours, &theirs)))
        return error;
    wchar_t line[4 * WIDE_PATH_CAPACITY + 8] = L"";
    add_word(line, path.text);
    if (argument)
        add_word(line, word.text);
    Child child = {0};
    error = start(&path, line, theirs, theirs, windows_handle(OS_STDERR), &child);
    CloseHandle(theirs);
    if (error) {
        CloseHandle(ours);
        return error;
    }
    *process =
        (Coprocess){(intptr_t)child.job << 32 | (intptr_t)child.process, HandleToLong(ours) | DESCRIPTOR_IS_OVERLAPPED};
    return 0;
}

/* A read of no bytes ends when there are some, or the other end is closed. */
bool os_coprocess_has_output(const Coprocess *process, int milliseconds)
{
    HANDLE pipe = windows_handle(process->descriptor);
    OVERLAPPED pending = {0};
    char none;
    if (ReadFile(pipe, &none, 0, NULL, &pending) || GetLastError() != ERROR_IO_PENDING)
        return true;
    bool is_ready = WaitForSingleObject(pipe, (DWORD)milliseconds) == WAIT_OBJECT_0;
    if (!is_ready)
        CancelIoEx(pipe, &pending);
    DWORD count;
    GetOverlappedResult(pipe, &pending, &count, TRUE);
    return is_ready;
}

void os_coprocess_terminate(const Coprocess *process)
{
    terminate(child_of(process));
}

void os_coprocess_finish(Coprocess *process)
{
    os_close(&process->descriptor);
    finish(child_of(process));
}
