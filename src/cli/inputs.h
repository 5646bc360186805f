/* For the commands that study one run: what their flags name. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/cli.h"

/* All three are freed with the Cli. */
typedef struct Inputs {
    const rg_rules *rules;
    const rg_settings *settings;
    rg_graph *graph;
} Inputs;

/* These rule files, with the settings of the flags, and no graph. */
ExitCode inputs_load_files(Cli *cli, const Paths *files, Inputs *inputs);
/* The same for the files of -r, else the built-in rules for ONNX. */
ExitCode inputs_load_rules(Cli *cli, Inputs *inputs);
/* Those, and the graph of the one operand or of -e. */
ExitCode inputs_load(Cli *cli, Inputs *inputs);

#endif
