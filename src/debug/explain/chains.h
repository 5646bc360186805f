/* For each pass that saturates: the chain of rules that leads from its input to its result. */
#ifndef DEBUG_EXPLAIN_CHAINS_H
#define DEBUG_EXPLAIN_CHAINS_H

#include "driver/run.h"

/* Fill in the first four. The run needs a controller, or no proofs are kept. */
typedef struct Chains {
    const Program *program;
    Str node; /* the value that is asked about; empty for all results */
    bool all; /* long chains are not cut */
    Writer text;
    bool has_saturated; /* some pass has */
} Chains;

Observer chains_observer(Chains *chains);

#endif
