/* Other processes. An `int` that is returned is 0 or an errno. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include "os/file.h"

/* The running program */

/* `main` calls it first, with its arguments. Returns them in UTF-8, or NULL if memory runs out. */
char **os_start_program(char **words);
/* `getenv`, in UTF-8. */
const char *os_environment(const char *name);
/* Its file. */
int os_program_path(PathBuffer *path);

/* Shell commands */

#define OS_FILE_VARIABLE "REGRAFT_FILE"

typedef struct ShellSyntax {
    const char *quotes;
    char escape;                    /* takes the meaning from the next character */
    char plain_quote;               /* the one within which `escape` is an ordinary character */
    const char *quoted_plain_quote; /* how to write that one within itself */
    bool has_substitution;          /* `$(` starts a command within double quotes */
    /* How a script spells `ShellCommand.file`, so that it is not split into words. */
    const char *file, *file_in_double_quotes, *file_in_single_quotes;
} ShellSyntax;

extern const ShellSyntax OS_SHELL;

typedef struct ShellCommand {
    const char *script;
    const char *file; /* the value of OS_FILE_VARIABLE */
    const char *log;  /* the file that gets all that it prints */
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

/* Where Python lies, seen from the commands that it has installed. The first is its name, and the last is NULL. */
extern const char *const OS_PYTHON_NAMES[];

/* Here and below, a program is named without the `.exe` that it may have. */
bool os_is_executable(const char *path);
/* A program that is named without a folder is looked for on the path. */
int os_coprocess_start(Coprocess *process, const char *program, const char *argument);
/* Whether `os_read` would not have to wait, now or within that time. */
bool os_coprocess_has_output(const Coprocess *process, int milliseconds);
void os_coprocess_terminate(const Coprocess *process);
/* Closes the descriptor, and waits for the process to end. */
void os_coprocess_finish(Coprocess *process);

#endif
