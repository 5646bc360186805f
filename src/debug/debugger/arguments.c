/* The numbers, rules and nodes that the words of a command stand for. */
#include <stdlib.h>

#include "debug/debugger/session.h"

bool arguments_read_number(Debugger *debugger, Str word, uint64_t *number)
{
    enum { MAX_DIGITS = 18 };
    if (word.length > MAX_DIGITS || strspn(word.data, "0123456789") != word.length) {
        diag_error(debugger->diags, (Span){0}, "expected a number, not `%.*s`", STR_ARG(word));
        return false;
    }
    *number = strtoull(word.data, NULL, 10);
    return true;
}

/* Of two with one name, it gives the later, which is the user's rather than the library's. */
const Def *arguments_find_def(const Debugger *debugger, unsigned kinds, Str name, Suggestion *suggestion)
{
    const Def *found = NULL;
    vec_each (def, &debugger_program(debugger)->defs) {
        if (!(kinds & 1U << (*def)->kind))
            continue;
        if (str_equal((*def)->name, name))
            found = *def;
        if (suggestion)
            suggestion_offer(suggestion, (*def)->name);
    }
    return found;
}

const Rule *arguments_find_rule(Debugger *debugger, Str name)
{
    Suggestion suggestion = {.wrong = name};
    const Rule *rule = (const Rule *)arguments_find_def(debugger, 1U << DECL_RULE, name, &suggestion);
    if (!rule) {
        diag_error(debugger->diags, (Span){0}, "there is no rule `%.*s`", STR_ARG(name));
        diag_suggest(debugger->diags, &suggestion);
    } else if (rule_is_whole(rule)) {
        diag_error(debugger->diags, (Span){0}, "`%.*s` works on the whole graph, not on a node", STR_ARG(name));
        return NULL;
    }
    return rule;
}

NodeId arguments_find_node(Debugger *debugger, Str name)
{
    if (!name.length) {
        if (debugger->next && debugger->next->node)
            return debugger->next->node;
        diag_error(debugger->diags, (Span){0}, "name a node: there is no next step at a node to take it from");
        diag_help(debugger->diags, "to try a rule on every node, run `regraft explain --rule NAME`");
        return NO_NODE;
    }
    Suggestion suggestion = {.wrong = name};
    NodeId value = nodes_find(debugger->graph, name, &suggestion);
    if (!value)
        nodes_report_unknown(&suggestion, debugger->position ? " now" : "", debugger->diags);
    return value;
}
