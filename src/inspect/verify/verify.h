/* Checking each rewrite numerically, before it happens. The first that changes a result stops the run. */
#ifndef INSPECT_VERIFY_VERIFY_H
#define INSPECT_VERIFY_VERIFY_H

#include "driver/run.h"

typedef struct Verifier Verifier;

/* Lives until the heap closes. It may serve several runs, one at a time, and adds up their counts. */
Verifier *verify_new(Heap *heap);
/* The pilot of the next run, which reports a wrong rewrite in `diags`. It checks only what `inner`, which may be NULL,
 * lets fire. */
const Pilot *verify_pilot(Verifier *verifier, const Settings *settings, const Pilot *inner, Diags *diags);
/* A line that says how many rewrites were checked, and one for each reason why others were not. */
void verify_write_summary(const Verifier *verifier, Writer *out);

#endif
