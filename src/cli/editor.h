/* Lines from a terminal: with editing, history and completion if the build found libedit. */
#ifndef CLI_EDITOR_H
#define CLI_EDITOR_H

#include "cli/cli.h"
#include "debug/debugger/debugger.h"

#define EDITOR_PROMPT "(regraft) "

typedef struct Editor Editor;

/* Lives as long as the Cli. Ctrl-C must raise `*interrupts`. */
Editor *editor_open(Cli *cli, volatile sig_atomic_t *interrupts);
void editor_complete_with(Editor *editor, Debugger *debugger);
/* The line lasts until the next call. Ctrl-C drops what has been typed. False at the end of the input. */
bool editor_read(Editor *editor, Str *line);

#endif
