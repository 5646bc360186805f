/* A folder for temporary files. */
#ifndef CLI_SCRATCH_H
#define CLI_SCRATCH_H

#include "cli/cli.h"

/* Makes a private one, which goes when the Cli does. So from here on a request to stop is only noted. NULL after an
 * error. */
const char *scratch_folder(Cli *cli);

#endif
