/* For the commands that study one run: the flags that decide it, and what they name. */
#ifndef CLI_SUBJECT_H
#define CLI_SUBJECT_H

#include "cli/cli.h"

/* clang-format off */
#define FLAGS_OF_SETTINGS \
    {.name = "order", 0, "ORDER", "node-first or rule-first, for every pass", true}, \
    {.name = "walk", 0, "DIRECTION", "forward or backward, for every pass", true}, \
    {.name = "once", 0, NULL, "one sweep of every pass, not a fixed point", true}, \
    {.name = "pipeline", 0, "NAME", "run this pipeline instead of the default one", true}, \
    {.name = "set", 0, "OPTION=VALUE", "set an option of the rules; repeatable", true}, \
    {.name = "disable", 0, "NAME", "leave out a pass or a rule; repeatable", true}, \
    {.name = "only", 0, "NAME", "run only this pass or rule, and what it requires; repeatable", true}, \
    {.name = "max-rewrites", 0, "N", "give up after this many; 0 for no limit", true}, \
    {FLAG_INPUT_SHAPE}, \
    {FLAG_DIM}, \
    {.name = "opset", 0, "N", "raise the opset of a model first", true}, \
    {.name = "freeze", 0, NULL, "make initializers that a caller may override constants", true}, \
    {.name = "discard-shapes", 0, "WHICH", "distrust declared shapes: all, or those of the outputs", true}, \
    {.name = "no-inference", 0, NULL, "infer no types", true}
/* clang-format on */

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
