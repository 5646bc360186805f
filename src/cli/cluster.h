/* `run --dask`: tasks go to `regraft-dask`, a command of the Python package, and their outcomes come back in order. */
#ifndef CLI_CLUSTER_H
#define CLI_CLUSTER_H

#include "cli/results.h"

/* Adds an outcome for each task. False, with an error, if the cluster gave out; and after Ctrl-C. */
bool cluster_run(Results *results, const Tasks *tasks, const char *address);

#endif
