/* The signals that the program handles, since the library cannot. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include "batch/job.h"

/* From here on a limit on file size is an error of `write`, and a mapped file that shrinks is an error too. */
void signals_start(void);
/* `job_run`, such that an input that shrinks fails this job and not the program. */
void signals_run_job(Job *job);

/* From here on the first Ctrl-C, SIGTERM or SIGHUP only asks the program to stop. */
void signals_catch_stop(void);
bool signals_stop_was_asked(void);
/* If so, dies of that signal, as a shell expects. */
void signals_finish(void);

#endif
