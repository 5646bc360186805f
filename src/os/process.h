/* Other processes. An `int` that is returned is 0 or an errno. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include "os/file.h"

/* Shell commands */

typedef struct ShellCommand {
    const char *script;
    const char *variable, *value; /* added to its environment */
    const char *log;              /* the file that gets all that it prints */
} ShellCommand;

typedef enum ShellEnd {
    SHELL_SUCCEEDED,
    SHELL_FAILED,
    SHELL_CANNOT_RUN, /* the command was not found, or is no program */
    SHELL_STOPPED     /* by `os_stop_was_asked`, with all that it had started */
} ShellEnd;

/* Waits for it. It gets no input. */
int os_run_shell(const ShellCommand *command, ShellEnd *end);

/* Processes to talk to */

typedef struct Coprocess {
    intptr_t handle;
    int descriptor; /* the other end of its standard input and output */
} Coprocess;

/* The file of the running program. */
int os_program_path(PathBuffer *path);
bool os_is_executable(const char *path);
/* A program that is named without a folder is looked for on the path. */
int os_coprocess_start(Coprocess *process, const char *program, const char *argument);
/* Whether `os_read` would not have to wait, now or within that time. */
bool os_coprocess_has_output(const Coprocess *process, int milliseconds);
void os_coprocess_terminate(const Coprocess *process);
/* Closes the descriptor, and waits for the process to end. */
void os_coprocess_finish(Coprocess *process);

#endif
