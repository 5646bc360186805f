/* For the commands that study one run: what their flags name. */
#ifndef CLI_SUBJECT_H
#define CLI_SUBJECT_H

#include "cli/cli.h"

/* All three are freed with the Cli. */
typedef struct Subject {
    const rg_rules *rules;
    const rg_settings *settings;
    rg_graph *graph;
} Subject;

/* The rules of -r, else the built-in ones for ONNX, with the settings of the flags. Leaves the graph alone. */
ExitCode subject_load_rules(Cli *cli, Subject *subject);
/* Those, and the graph of the one operand or of -e. */
ExitCode subject_load(Cli *cli, Subject *subject);

#endif
