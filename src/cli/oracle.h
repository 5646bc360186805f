/* An outside command that is asked about one file after another. */
#ifndef CLI_ORACLE_H
#define CLI_ORACLE_H

#include "cli/cli.h"
#include "debug/bisect.h"

typedef struct Oracle {
    Cli *cli;
    const char *role;   /* what messages call the command */
    const char *script; /* for the shell */
    const char *folder; /* private, for the files */
    Str said;           /* the end of what the command printed last */
} Oracle;

/* Makes the folder, which goes when the Cli does. NULL after an error. */
Oracle *oracle_new(Cli *cli, const char *command, const char *role);
/* Runs the command on a file, and then empties the folder. ORACLE_FAILED if the command cannot be run, with an
 * error, or if the program is asked to stop, which ends the command too. */
OracleAnswer oracle_ask(Oracle *oracle, const char *path);

#endif
