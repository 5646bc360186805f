#include "lang/builtin/builtin.h"

#include "lang/arity.h"

const Builtin *const builtin_families[] = {builtin_bits, builtin_facts,   builtin_lists, builtin_lookups,
                                           builtin_flow, builtin_numbers, builtin_places};

const Builtin *builtin_find(Str name)
{
    for (size_t i = 0; i < BUILTIN_FAMILY_COUNT; i++)
        for (const Builtin *builtin = builtin_families[i]; builtin->name; builtin++)
            if (builtin->name[0] == name.data[0] && str_is(name, builtin->name))
                return builtin;
    return NULL;
}

void builtin_suggest(Suggestion *suggestion)
{
    for (size_t i = 0; i < BUILTIN_FAMILY_COUNT; i++)
        for (const Builtin *builtin = builtin_families[i]; builtin->name; builtin++)
            suggestion_offer(suggestion, str_of(builtin->name));
}

bool builtin_check_count(const Expr *call, uint32_t min, uint32_t max, Diags *diags)
{
    if (call->count >= min && call->count <= max)
        return true;
    arity_report(diags, call->span, call->name, "argument", min, max, call->count);
    diag_help(diags, call->count < min ? "add what is missing" : "remove what is too much");
    return false;
}
