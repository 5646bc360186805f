/* What `compare` and `tune` share: the flags that say on which inputs models are computed, and how closely they must
 * agree. */
#ifndef CLI_HARNESS_SETUP_H
#define CLI_HARNESS_SETUP_H

#include "cli/cli.h"
#include "measure/harness.h"

/* clang-format off */
#define FLAGS_OF_HARNESS \
    {.name = "inputs-from", 0, "FILE", "take the inputs from this .npz file, and generate none; repeatable"}, \
    {.name = "dim", 0, "NAME=SIZE", "the size of a symbolic dimension in generated inputs; repeatable"}, \
    {.name = "input-shape", 0, "NAME=1,3,8", "the shape of a generated input; repeatable"}, \
    {.name = "atol", 0, "NUMBER", "the absolute difference that floats may have; by default, it follows their scale"}, \
    {.name = "rtol", 0, "NUMBER", "the relative difference that they may have beyond that; by default, 0.001"}, \
    {.name = "threads", 0, "N", "how many threads ONNX Runtime uses; by default, one for each core"}
/* clang-format on */

/* Reads the flags, and starts the runtime. */
ExitCode harness_start(Cli *cli, const rg_graph *model, Harness *harness);
/* The graph lives as long as the Cli. NULL after an error. */
rg_graph *harness_read_model(Cli *cli, const rg_rules *rules, const char *path, Model *model);
/* Reads or generates the feeds for one or two graphs. */
ExitCode harness_make_feeds(Cli *cli, Harness *harness, rg_graph *const *models, size_t count);
/* A line for each feed. */
void harness_write_feeds(Cli *cli, const Harness *harness, Writer *out);
/* Adds to the error of a model that cannot run what to do if the inputs are to blame. */
void harness_help_with_feeds(Cli *cli, const Harness *harness);
/* NaN agrees with NaN, whatever has computed it. */
void harness_warn_of_nans(Cli *cli, Model model, const Values *outputs);

#endif
