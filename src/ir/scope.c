/* The variables that are in scope: a stack, with the bindings of each name chained together. */
#include "ir/lowerer.h"

/* Names are a few letters long, so this beats a general hash. */
static uint32_t hash_name(Str name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 8191 + (unsigned char)name.data[i];
    return hash;
}

Binding *scope_find(Lowerer *lowerer, Str name)
{
    for (uint32_t place = intmap_get(&lowerer->newest, hash_name(name)); place > lowerer->scope_start;) {
        Binding *binding = &lowerer->scope.items[place - 1];
        if (str_equal(binding->variable->name, name))
            return binding;
        place = binding->previous;
    }
    return NULL;
}

void scope_push(Lowerer *lowerer, Binding binding)
{
    binding.hash = hash_name(binding.variable->name);
    uint32_t *newest = intmap_at(lowerer->program->heap, &lowerer->newest, binding.hash);
    binding.previous = *newest;
    vec_push(lowerer->program->heap, &lowerer->scope, binding);
    *newest = (uint32_t)lowerer->scope.count;
}

const IrVariable *scope_define(Lowerer *lowerer, const Expr *expr, Place place, bool is_tagged)
{
    IrVariable *variable = arena_take(&lowerer->program->arena, 1, sizeof *variable);
    *variable =
        (IrVariable){expr->name, expr_head(expr), lowerer->rule->variable_count++, place.is_input && !is_tagged};
    scope_push(lowerer, (Binding){variable, place, .is_tagged = is_tagged});
    return variable;
}

void scope_truncate(Lowerer *lowerer, size_t count)
{
    assert(count <= lowerer->scope.count);
    while (lowerer->scope.count > count) {
        const Binding *gone = &lowerer->scope.items[--lowerer->scope.count];
        *intmap_at(lowerer->program->heap, &lowerer->newest, gone->hash) = gone->previous;
    }
}

IrVariables scope_variables(Lowerer *lowerer, size_t start)
{
    uint32_t count = (uint32_t)(lowerer->scope.count - start);
    const IrVariable **items = arena_take(&lowerer->program->arena, count, sizeof *items);
    for (uint32_t i = 0; i < count; i++)
        items[i] = lowerer->scope.items[start + i].variable;
    return (IrVariables){items, count};
}
