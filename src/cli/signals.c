#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static _Thread_local Job *volatile running;
static atomic_int stop_signal;

static void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaction(number, &action, NULL);
}

/* The signal comes from a plain read of the mapping, at which no lock is held, so the job can be left by a jump. */
static void on_bus_error(int number)
{
    static const char MESSAGE[] = "error: an input shrank while it was being read\n";
    (void)number;
    if (running)
        job_lose_input(running);
    ssize_t written = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    (void)written;
    _exit(1);
}

void signals_start(void)
{
    handle(SIGXFSZ, SIG_IGN, 0);
    handle(SIGBUS, on_bus_error, SA_NODEFER);
}

void signals_run_job(Job *job)
{
    running = job;
    job_run(job);
    running = NULL;
}

static void on_stop(int number)
{
    stop_signal = number;
}

/* One that is ignored, as under nohup, stays so. */
void signals_catch_stop(void)
{
    static const int NUMBERS[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        struct sigaction before;
        if (sigaction(NUMBERS[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            handle(NUMBERS[i], on_stop, (int)(SA_RESTART | SA_RESETHAND));
    }
}

bool signals_stop_was_asked(void)
{
    return stop_signal;
}

void signals_finish(void)
{
    if (stop_signal)
        raise(stop_signal);
}
