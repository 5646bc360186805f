/* --plugin: shared libraries that add to the rule language. */
#ifndef CLI_PLUGINS_H
#define CLI_PLUGINS_H

#include "cli/cli.h"

/* Loads each that the flags name. False after an error. */
bool plugins_open(Cli *cli);

#endif
