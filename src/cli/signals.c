#include "cli/signals.h"

#include <stdlib.h>

#include "os/file.h"
#include "os/signals.h"

static _Thread_local Job *volatile running;

static void on_lost_mapping(void)
{
    static const char MESSAGE[] = "error: an input shrank while it was being read\n";
    if (running)
        job_lose_input(running);
    os_write(OS_STDERR, MESSAGE, sizeof MESSAGE - 1);
    _Exit(EXIT_FAILURE);
}

void signals_start(void)
{
    os_catch_faults(on_lost_mapping);
}

void signals_run_job(Job *job)
{
    running = job;
    job_run(job);
    running = NULL;
}
