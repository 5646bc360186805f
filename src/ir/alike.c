/* Expressions that are spelt alike. */
#include "ir/ir.h"

static bool heads_are_alike(const Ir *a, const Ir *b)
{
    switch (a->kind) {
    case IR_LITERAL: return val_identical(a->value, b->value);
    case IR_OPERATOR: return a->op == b->op;
    case IR_VARIABLE: return a->variable == b->variable;
    case IR_OPTION: return a->def == b->def;
    case IR_BUILD: return a->is_pure && a->op == b->op;
    case IR_KEY: return str_equal(a->name, b->name);
    case IR_BINARY: return a->binary == b->binary;
    case IR_BUILTIN: return a->builtin == b->builtin && !(a->builtin->flags & BY_HOST);
    case IR_SELF:
    case IR_REST:
    case IR_SPLICE:
    case IR_LIST:
    case IR_NEGATE:
    case IR_NOT:
    case IR_INDEX:
    case IR_SLICE:
    case IR_NORMAL: return true;
    default: return false;
    }
}

bool ir_are_alike(const Ir *a, const Ir *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->parts.count != b->parts.count || !heads_are_alike(a, b))
        return false;
    for (uint32_t i = 0; i < a->parts.count; i++)
        if (!ir_are_alike(ir_part(a, i), ir_part(b, i)))
            return false;
    return true;
}
