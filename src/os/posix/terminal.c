#include "os/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <unistd.h>

static volatile sig_atomic_t has_resumed;

bool os_is_terminal(int descriptor)
{
    return isatty(descriptor);
}

bool os_terminal_has_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(descriptor) && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
}

size_t os_terminal_columns(int descriptor)
{
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col;
}

static void on_continue(int number)
{
    (void)number;
    has_resumed = true;
}

void os_notice_resuming(void)
{
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART}, NULL);
}

KeyWait os_wait_for_key(const volatile sig_atomic_t *interrupts)
{
    sigset_t interrupt, usual;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, &usual);
    has_resumed = false;
    for (bool is_ready = false; !is_ready && !*interrupts && !has_resumed;) {
        fd_set input;
        FD_ZERO(&input);
        FD_SET(STDIN_FILENO, &input);
        is_ready = pselect(STDIN_FILENO + 1, &input, NULL, NULL, NULL, &usual) >= 0 || errno != EINTR;
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (*interrupts)
        return KEY_INTERRUPTED;
    if (has_resumed)
        return KEY_RESUMED;
    return KEY_READY;
}
