/* An outside command that is asked about one file after another. */
#ifndef CLI_JUDGE_H
#define CLI_JUDGE_H

#include "cli/cli.h"
#include "debug/bisect.h"

typedef struct Judge {
    Cli *cli;
    const char *script; /* for the shell */
    const char *folder; /* private, for the files */
    Str said;           /* the end of what the command printed last */
} Judge;

/* Makes the folder, which goes when the Cli does. NULL after an error. */
Judge *judge_new(Cli *cli, const char *command);
/* Runs the command on a file in the folder, and then empties that. JUDGED_NOTHING if the command cannot be run, with an
 * error, or if the program is asked to stop, which ends the command too. */
Judgement judge_ask(Judge *judge, const char *path);

#endif
