/* What the compiler knows on a path. All of it is only ever added to, so going back is forgetting the newest. */
#include "exec/term/compile/emitter.h"

Checkpoint checkpoint(const Emitter *emitter)
{
    return (Checkpoint){emitter->values.count, emitter->parts.count, emitter->facts.count, emitter->free};
}

void go_back(Emitter *emitter, Checkpoint point)
{
    assert(point.values <= emitter->values.count && point.facts <= emitter->facts.count);
    emitter->values.count = point.values;
    emitter->parts.count = point.parts;
    emitter->facts.count = point.facts;
    emitter->free = point.free;
}

Reg take_registers(Emitter *emitter, uint32_t count)
{
    emitter->free += count;
    emitter->program->frame = MAX(emitter->program->frame, emitter->free);
    return emitter->free - count;
}

ValueId add_value(Emitter *emitter, Value value)
{
    vec_push(emitter->heap, &emitter->values, value);
    return (ValueId)emitter->values.count - 1;
}

static bool operations_are_alike(Operation a, Operation b)
{
    return a.kind == b.kind && a.binary == b.binary && a.wrapping == b.wrapping && a.callee == b.callee;
}

static bool are_alike(const Emitter *emitter, const Value *old, const Value *new, size_t first)
{
    if (old->kind != new->kind || old->symbol != new->symbol || old->count != new->count ||
        !operations_are_alike(old->operation, new->operation))
        return false;
    for (uint32_t i = 0; i < new->count; i++)
        if (emitter->parts.items[old->first + i] != emitter->stack.items[first + i])
            return false;
    return val_identical(old->literal, new->literal);
}

ValueId intern_value(Emitter *emitter, Value value, size_t first)
{
    value.first = (uint32_t)emitter->parts.count;
    value.count = (uint32_t)(emitter->stack.count - first);
    emitter->stack.count = first;
    for (ValueId id = 0; id < emitter->values.count; id++)
        if (are_alike(emitter, value_of(emitter, id), &value, first))
            return id;
    for (uint32_t i = 0; i < value.count; i++)
        vec_push(emitter->heap, &emitter->parts, emitter->stack.items[first + i]);
    return add_value(emitter, value);
}

ValueId add_literal(Emitter *emitter, Val literal)
{
    return intern_value(emitter, (Value){VALUE_LITERAL, .literal = literal}, emitter->stack.count);
}

ValueId add_fields(Emitter *emitter, ValueId term, Symbol symbol)
{
    const SymbolInfo *info = symbol_info(emitter->program, symbol);
    ValueId first = (ValueId)emitter->values.count;
    for (uint32_t i = 0; i < info->fields; i++)
        add_value(emitter,
                  (Value){i < info->arity ? VALUE_TERM : VALUE_ATTRIBUTE, take_registers(emitter, 1), .parent = term});
    add_fact(emitter, (Fact){FACT_SYMBOL, term, first, .word = symbol});
    return first;
}

void add_fact(Emitter *emitter, Fact fact)
{
    vec_push(emitter->heap, &emitter->facts, fact);
}

const Fact *find_fact(const Emitter *emitter, FactKind kind, ValueId value, const Fact *before)
{
    for (size_t i = before ? (size_t)(before - emitter->facts.items) : emitter->facts.count; i-- > 0;)
        if (emitter->facts.items[i].kind == kind && emitter->facts.items[i].value == value)
            return &emitter->facts.items[i];
    return NULL;
}
