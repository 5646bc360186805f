/* Whether a rule is one of plain term rewriting. */
#include "ir/lowerer.h"

static bool is_plain(const Ir *ir)
{
    switch (ir->kind) {
    case PATTERN_ANY:
    case PATTERN_BIND:
    case PATTERN_SAME:
    case IR_VARIABLE: return true;
    case PATTERN_LITERAL: return ir->value.kind == VAL_INT;
    case IR_LITERAL: return val_is_number(ir->value) || ir->value.kind == VAL_STRING;
    case PATTERN_NODE:
    case IR_BUILD:
        ir_each (input, ir_inputs(ir))
            if (!is_plain(input))
                return false;
        return ir->op && !ir->attribute_count;
    default: return false;
    }
}

static bool is_plain_side(const Ir *side)
{
    if (side->kind == IR_NORMAL)
        return ir_part(side, 0)->kind != IR_LITERAL && is_plain(ir_part(side, 0));
    return side->kind == IR_VARIABLE || side->kind == IR_OPERATOR;
}

static bool is_plain_condition(const Ir *condition)
{
    if (condition->kind == IR_AND)
        return is_plain_condition(ir_part(condition, 0)) && is_plain_condition(ir_part(condition, 1));
    if (condition->kind != IR_BINARY || (condition->binary != BINARY_EQUAL && condition->binary != BINARY_UNEQUAL))
        return false;
    return ir_count(condition->parts, IR_OPERATOR) < 2 && is_plain_side(ir_part(condition, 0)) &&
           is_plain_side(ir_part(condition, 1));
}

bool lower_is_first_order(const RuleIR *rule)
{
    if (rule->roots.count != 1 || rule->results.count != 1 || rule->roots.items[0].pattern.kind != PATTERN_NODE)
        return false;
    ir_each (clause, rule->clauses)
        if (!is_plain_condition(clause))
            return false;
    return is_plain(rule->pattern) && is_plain(rule->results.items);
}
