#include "os/terminal.h"

#include "os/windows/system.h"

enum { TICK_MILLISECONDS = 50 };

bool os_is_terminal(int descriptor)
{
    return windows_is_console(windows_handle(descriptor));
}

/* A console understands escape codes once it is asked to. */
bool os_terminal_has_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    HANDLE console = windows_handle(descriptor);
    DWORD mode;
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) && GetConsoleMode(console, &mode) &&
           SetConsoleMode(console, mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

size_t os_terminal_columns(int descriptor)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(windows_handle(descriptor), &screen))
        return 0;
    return (size_t)(screen.srWindow.Right - screen.srWindow.Left + 1);
}

/* No program is suspended here. */
void os_notice_resuming(void)
{
}

KeyWait os_wait_for_key(const volatile sig_atomic_t *interrupts)
{
    while (!*interrupts)
        if (WaitForSingleObject(windows_handle(OS_STDIN), TICK_MILLISECONDS) != WAIT_TIMEOUT)
            return KEY_READY;
    return KEY_INTERRUPTED;
}
