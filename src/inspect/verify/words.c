#include "inspect/verify/words.h"

/* A smaller modulus is more likely an operator's job, such as parity, than the size of a word. */
enum { LEAST_MODULUS = 256, MOST_DEPTH = 8 };

IntRange int_range_of_bits(int64_t bits, bool is_signed)
{
    int64_t most = INT64_MAX >> (63 - MIN(bits - is_signed, 63));
    return (IntRange){is_signed ? -most - 1 : 0, most};
}

/* 0 for anything but an integer. */
static int64_t literal_of(const Expr *expr)
{
    return expr->kind == EXPR_LITERAL && expr->value.kind == VAL_INT ? expr->value.integer : 0;
}

static IntRange below(int64_t modulus)
{
    return modulus >= LEAST_MODULUS ? (IntRange){0, modulus - 1} : ANY_INTEGER;
}

/* What the outermost step of an expression reduces it to. */
static IntRange range_of(const Program *program, const Module *module, const Expr *expr, int depth)
{
    if (!expr || depth > MOST_DEPTH)
        return ANY_INTEGER;
    if (expr->kind == EXPR_IF)
        return int_range_within(range_of(program, module, expr_child(expr, 1), depth + 1),
                                range_of(program, module, expr_child(expr, 2), depth + 1));
    if (expr->kind == EXPR_BINARY && expr->binary == BINARY_REMAINDER)
        return below(literal_of(expr_child(expr, 1)));
    if (expr->kind != EXPR_CALL)
        return ANY_INTEGER;
    const Def *function = program_lookup(program, module, NAMES_CALLABLE, expr->name);
    if (function)
        return range_of(program, function->module, function->decl->right, depth + 1);
    if (expr->count != 2)
        return ANY_INTEGER;
    int64_t first = literal_of(expr->first), mask = MAX(first, literal_of(expr->first->next));
    /* Words of 64 bits wrap into the negative integers. */
    if ((str_is(expr->name, "wrap") || str_is(expr->name, "signed")) && first > 0 && first < 64)
        return int_range_of_bits(first, str_is(expr->name, "signed"));
    bool is_mask = str_is(expr->name, "bit_and") && mask < INT64_MAX && !(mask & (mask + 1));
    return is_mask ? below(mask + 1) : ANY_INTEGER;
}

static IntRange range_of_meaning(const Program *program, const Def *def)
{
    return def->kind == DECL_OP ? range_of(program, def->module, def->decl->right, 0) : ANY_INTEGER;
}

IntRange words_of(const Program *program, const Excerpt *excerpt)
{
    IntRange words = ANY_INTEGER;
    bool has_meanings = false;
    vec_each (part, &excerpt->parts) {
        if (part->kind != PART_NODE || !(graph_op_of(excerpt->graph, part->value)->flags & OP_DECLARED))
            continue;
        uint32_t declared = intmap_get(&program->op_decls, graph_op(excerpt->graph, part->value));
        words = int_range_within(words, range_of_meaning(program, program->defs.items[declared - 1]));
        has_meanings = true;
    }
    if (!has_meanings || words.most < INT64_MAX)
        return words;
    vec_each (def, &program->callables)
        words = int_range_within(words, range_of_meaning(program, *def));
    return words;
}
