#include "graph/op.h"

static const char *const structural_names[OP_FIRST] = {
    [OP_ABSENT] = "none",   [OP_INPUT] = "input",   [OP_CONST] = "const",
    [OP_OPAQUE] = "opaque", [OP_OUTPUT] = "output", [OP_CAPTURE] = "capture",
    [OP_RETURN] = "return", [OP_BLOCK] = "block",   [OP_ARGUMENT] = "argument",
};

void op_table_init(Heap *heap, OpTable *table, const OpTable *base)
{
    *table = (OpTable){.base = base};
    if (!base) {
        for (OpId op = 0; op < OP_FIRST; op++)
            vec_push(heap, &table->ops, (Op){.name = str_of(structural_names[op])});
        return;
    }
    vec_reserve(heap, &table->ops, base->ops.count);
    memcpy(table->ops.items, base->ops.items, base->ops.count * sizeof(Op));
    table->has_types = base->has_types;
    table->base_count = table->ops.count = base->ops.count;
}

OpId op_find(const OpTable *table, Str name)
{
    OpId op = table->base ? op_find(table->base, name) : 0;
    if (op && op < table->base_count)
        return op;
    return strmap_get(&table->index, name);
}

OpId op_intern(Arena *arena, OpTable *table, Str name)
{
    OpId op = op_find(table, name);
    if (op || table->ops.count == OP_LIMIT)
        return op;
    name = arena_str(arena, name);
    vec_push(arena->heap, &table->ops, (Op){.name = name, .max_inputs = ANY_COUNT, .max_outputs = ANY_COUNT});
    return *strmap_at(arena->heap, &table->index, name) = (OpId)table->ops.count - 1;
}

Str op_domain(Str name)
{
    for (size_t i = 0; i + 1 < name.length; i++)
        if (name.data[i] == ':' && name.data[i + 1] == ':')
            return (Str){name.data, i};
    return (Str){name.data, 0};
}
