#include "match/term/term.h"
bool term_run(const Compiled *compiled, const Pass *pass, const bool *enabled, Graph *graph, Budget *budget,
              uint64_t *fired)
{
    (void)compiled;
    (void)pass;
    (void)enabled;
    (void)graph;
    (void)budget;
    (void)fired;
    return false;
}
