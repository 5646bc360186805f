/* What `compare` and `tune` share: the flags that say on which inputs models are computed, and how closely they must
 * agree. */
#ifndef CLI_BENCH_SETUP_H
#define CLI_BENCH_SETUP_H

#include "cli/cli.h"
#include "measure/bench.h"

/* clang-format off */
#define FLAGS_OF_BENCH \
    {.name = "inputs-from", 0, "FILE", "take the inputs from this .npz file, and generate none; repeatable"}, \
    {.name = "dim", 0, "NAME=SIZE", "the size of a symbolic dimension in generated inputs; repeatable"}, \
    {.name = "input-shape", 0, "NAME=1,3,8", "the shape of a generated input; repeatable"}, \
    {.name = "atol", 0, "NUMBER", "the absolute difference that floats may have; by default, it follows their scale"}, \
    {.name = "rtol", 0, "NUMBER", "the relative difference that they may have beyond that; by default, 0.001"}, \
    {.name = "threads", 0, "N", "how many threads ONNX Runtime uses; by default, one for each core"}
/* clang-format on */

/* Reads the flags, and starts the runtime. */
ExitCode bench_start(Cli *cli, const rg_graph *model, Bench *bench);
/* The graph lives as long as the Cli. NULL after an error. */
rg_graph *bench_read_model(Cli *cli, const rg_rules *rules, const char *path, Model *model);
/* Reads or generates the feeds for one or two graphs. */
ExitCode bench_make_feeds(Cli *cli, Bench *bench, rg_graph *const *models, size_t count);
/* A line for each feed. */
void bench_write_feeds(Cli *cli, const Bench *bench, Writer *out);
/* Adds to the error of a model that cannot run what to do if the inputs are to blame. */
void bench_help_with_feeds(Cli *cli, const Bench *bench);
/* NaN agrees with NaN, whatever has computed it. */
void bench_warn_of_nans(Cli *cli, Model model, const Values *outputs);

#endif
