/* Help for command lines that are written as for other ONNX optimisers. Each function adds to the last error, and says
 * whether it had anything to add. */
#ifndef CLI_HABITS_H
#define CLI_HABITS_H

#include "cli/cli.h"

extern const ForeignFlag OPTIMISER_FLAGS[];

/* For a command that has more operands than it can take. */
bool habits_help_with_operands(Cli *cli);
/* `words` start with one that is no command, and end with NULL. */
bool habits_help_with_command(Cli *cli, char **words);

#endif
