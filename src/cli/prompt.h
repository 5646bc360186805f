/* Lines of commands: from a terminal with editing, history and completion, or else from a pipe. */
#ifndef CLI_PROMPT_H
#define CLI_PROMPT_H

#include "cli/cli.h"
#include "debug/debugger/debugger.h"

typedef struct Prompt Prompt;

/* Lives as long as the Cli. From here on Ctrl-C sets the flag of `prompt_interrupted`. */
Prompt *prompt_open(Cli *cli);
void prompt_complete_with(Prompt *prompt, Debugger *debugger);
bool prompt_is_interactive(const Prompt *prompt);
volatile sig_atomic_t *prompt_interrupted(const Prompt *prompt);
/* The line lasts until the next call. One from a pipe is echoed, so that the output reads as a session does. */
bool prompt_read(Prompt *prompt, Str *line);

#endif
