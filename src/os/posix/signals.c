#include "os/signals.h"

#include <stdatomic.h>
#include <stddef.h>

static void (*lost_mapping_handler)(void);
static atomic_int stop_signal;
static volatile sig_atomic_t interrupts, interrupt_limit;

static void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaction(number, &action, NULL);
}

static void on_bus_error(int number)
{
    (void)number;
    lost_mapping_handler();
}

void os_catch_faults(void (*on_lost_mapping)(void))
{
    lost_mapping_handler = on_lost_mapping;
    handle(SIGXFSZ, SIG_IGN, 0);
    handle(SIGBUS, on_bus_error, SA_NODEFER);
}

static void on_stop(int number)
{
    stop_signal = number;
}

/* One that is ignored, as under nohup, stays so. */
void os_catch_stop(void)
{
    static const int NUMBERS[] = {SIGINT, SIGTERM, SIGHUP, 0};
    for (const int *number = NUMBERS; *number; number++) {
        struct sigaction before;
        if (sigaction(*number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            handle(*number, on_stop, (int)(SA_RESTART | SA_RESETHAND));
    }
}

bool os_stop_was_asked(void)
{
    return stop_signal;
}

void os_obey_stop(void)
{
    if (stop_signal)
        raise(stop_signal);
}

static void on_interrupt(int number)
{
    if (++interrupts > interrupt_limit) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

volatile sig_atomic_t *os_count_interrupts(int limit)
{
    interrupt_limit = limit;
    handle(SIGINT, on_interrupt, 0);
    return &interrupts;
}

void os_survive_broken_pipes(bool on)
{
    static void (*usual)(int);
    if (on)
        usual = signal(SIGPIPE, SIG_IGN);
    else
        signal(SIGPIPE, usual);
}
