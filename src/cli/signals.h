/* Inputs that shrink while they are mapped. The library cannot handle that signal, so the program does. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include "batch/job.h"

/* From here on a limit on file size is an error of `write`, and a mapped file that shrinks is an error too. */
void signals_start(void);
/* `job_run`, such that an input that shrinks fails this job and not the program. */
void signals_run_job(Job *job);

#endif
