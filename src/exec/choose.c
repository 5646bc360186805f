/* Which machine runs a pass. */
#include "exec/term/term.h"
#include "exec/vm/vm.h"

/* The term machine rewrites innermost first and everywhere, has no checks, and can tell only totals. It looks at the
 * rules and the graph itself. */
static bool suits_term_machine(const Matcher *matcher, const PassRequest *request)
{
    return request->order == ORDER_NODE_FIRST && request->walk == WALK_FORWARD && !request->once &&
           !request->needs_steps && matcher->options[OPTION_SUPPORTED].kind == VAL_NONE;
}

bool matcher_run_pass(Matcher *matcher, const PassRequest *request, PassTotals *totals)
{
    assert(matcher->pass && !matcher->attempts.count);
    return suits_term_machine(matcher, request) && term_run(matcher, request, totals);
}
