/* Running the rules that are written in C. */
#include "exec/native.h"

#include "exec/vm/vm.h"

bool matcher_tries_nodes(const Matcher *matcher, const Rule *rule)
{
    if (rule_has(rule, NATIVE_ON_CALLS))
        return matcher->functions.count > 0;
    return !rule_is_whole(rule);
}

uint64_t matcher_run_whole(Matcher *matcher, const Rule *rule, NodeFilter filter)
{
    assert(rule_is_whole(rule));
    assert(!matcher->attempts.count);
    if (matcher->graph->is_ir && !rule_has(rule, NATIVE_ON_IR) && !rule_has(rule, NATIVE_FROM_HOST)) {
        diag_error(matcher->diags, SPAN_OF_FILE(matcher->graph->path), "`%s` does not work on compiler IR",
                   rule->def.name.data);
        return 0;
    }
    PassContext context = {.rule = rule,
                           .program = matcher->compiled->program,
                           .options = matcher->options,
                           .graph = matcher->graph,
                           .functions = &matcher->functions,
                           .scratch = &matcher->scratch,
                           .diags = matcher->diags,
                           .filter = filter,
                           .checks_kernels = vm_checks_kernels(matcher),
                           .matcher = matcher};
    ArenaMark mark = arena_mark(&matcher->scratch);
    uint64_t count = rule->native->run(&context);
    arena_rewind(&matcher->scratch, mark);
    return count;
}

void vm_run_native(Matcher *matcher)
{
    const Attempt *attempt = vm_attempt(matcher);
    const Native *native = attempt->rule->native;
    if (!native->propose)
        return;
    Val root = val_node(attempt->self);
    Val result = native->propose(matcher, attempt->self);
    if (result.kind != VAL_UNKNOWN)
        vm_propose(matcher, val_list(&root, 1), result.kind == VAL_LIST ? result : val_list(&result, 1));
    if (matcher->call.fault)
        vm_settle_fault(matcher);
}
