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

bool checker_should_stop(const Checker *checker)
{
    return checker->request.should_stop && checker->request.should_stop(checker->request.context);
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

static bool sees(const Module *module, const Module *other)
{
    for (size_t i = 0; module && i < module->visible.count; i++)
        if (module->visible.items[i] == other)
            return true;
    return false;
}

void conflicts_suggest_mark(const Rule *first, const Rule *second, const char *otherwise, Diags *diags)
{
    diag_help(diags, "%s; if it is meant, write: intended %s, %s: \"why\"", otherwise, first->def.name.data,
              second->def.name.data);
    const Module *module = sees(first->def.module, second->def.module) ? first->def.module : second->def.module;
    if (!diags->keeps_parts || !sees(module, first->def.module))
        return;
    Writer line = writer_to_memory(&diags->heap);
    writer_printf(&line, "\nintended %s, %s: \"why\"\n", first->def.name.data, second->def.name.data);
    diag_fix(diags, (Span){&module->source, (uint32_t)module->source.text.length, 0}, writer_contents(&line));
}
