/* Which rules and pairs of rules the checks report on. */
#include "check/conflicts/checker.h"

bool checker_owns_module(const Checker *checker, const Module *module)
{
    return module && (!module->is_builtin || checker->with_library);
}

bool checker_owns(const Checker *checker, const Rule *rule)
{
    return checker_owns_module(checker, rule->def.module);
}

uint64_t checker_pair_key(const Rule *a, const Rule *b)
{
    return (uint64_t)MIN(a->def.index, b->def.index) << 32 | MAX(a->def.index, b->def.index);
}

bool checker_may_pair(const Checker *checker, const Pass *pass, uint32_t a, uint32_t b)
{
    const Member *x = &pass->members.items[a], *y = &pass->members.items[b];
    for (const Via *i = x->via, *j = y->via; i && j && i->pass == j->pass; i = i->next, j = j->next)
        if (checker->is_checked[i->pass->def.index])
            return false; /* they have met there */
    return !checker->is_blamed[x->rule->def.index] && !checker->is_blamed[y->rule->def.index] && !x->rule->native &&
           !y->rule->native && (checker_owns(checker, x->rule) || checker_owns(checker, y->rule));
}

bool checker_is_marked(const Checker *checker, const Rule *a, const Rule *b)
{
    return intmap_get(&checker->marked, checker_pair_key(a, b));
}

void conflicts_suggest_mark(const Rule *first, const Rule *second, const char *otherwise, Diags *diags)
{
    diag_help(diags, "%s; if it is meant, write: intended %s, %s: \"why\"", otherwise, first->def.name.data,
              second->def.name.data);
}
