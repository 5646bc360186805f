/* Checking each rewrite numerically, before it happens. The first that changes a result stops the run. */
#ifndef VERIFY_VERIFY_H
#define VERIFY_VERIFY_H

#include "driver/run.h"

typedef struct Verifier Verifier;

typedef struct VerifyPolicy {
    bool must_check;   /* a run fails that had rewrites to check and could check none */
    bool has_premises; /* `fast_math` and trusted shapes are given, as in a test, so nothing is said of what they allow
                        */
    Diags *advice;     /* if not NULL, it gets a warning for each rule that regroups without saying so */
} VerifyPolicy;

/* Lives until the heap closes. It may serve several runs, one at a time, and adds up their counts. */
Verifier *verify_new(Heap *heap);
/* Like `run_program`. It checks what the request's controller, if there is one, lets fire, and stops at a wrong
 * rewrite. */
RunEnd verify_run(Verifier *verifier, const RunRequest *request, Graph *graph, VerifyPolicy policy, Diags *diags);
/* A line that says how many rewrites were checked, and one for each reason why others were not. */
void verify_write_summary(const Verifier *verifier, Writer *out);

#endif
