#include "verify/words.h"

/* A smaller modulus is more likely an operator's job, such as parity, than the size of a word. */
enum { MIN_MODULUS = 256, MAX_DEPTH = 8 };

/* What a meaning has that does not reduce its result. */
#define NO_WORD ((IntRange){1, 0})

static bool is_word(IntRange range)
{
    return range.least <= range.most;
}

static IntRange narrower(IntRange a, IntRange b)
{
    if (is_word(a) && is_word(b))
        return int_range_within(a, b);
    return is_word(a) ? a : b;
}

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
    return modulus >= MIN_MODULUS ? (IntRange){0, modulus - 1} : NO_WORD;
}

/* What the outermost step of an expression reduces it to. */
static IntRange range_of(const Program *program, const Module *module, const Expr *expr, int depth)
{
    if (!expr || depth > MAX_DEPTH)
        return NO_WORD;
    if (expr->kind == EXPR_IF)
        return narrower(range_of(program, module, expr_child(expr, 1), depth + 1),
                        range_of(program, module, expr_child(expr, 2), depth + 1));
    if (expr->kind == EXPR_BINARY && expr->binary == BINARY_REMAINDER)
        return below(literal_of(expr_child(expr, 1)));
    if (expr->kind != EXPR_CALL)
        return NO_WORD;
    const Def *function = program_lookup(program, module, NAMES_CALLABLE, expr->name);
    if (function)
        return range_of(program, function->module, function->decl->right, depth + 1);
    if (expr->count != 2)
        return NO_WORD;
    int64_t first = literal_of(expr->first), mask = MAX(first, literal_of(expr->first->next));
    /* Words of 64 bits wrap into the negative integers. */
    if ((str_is(expr->name, "wrap") || str_is(expr->name, "signed")) && first > 0 && first <= 64)
        return int_range_of_bits(first, first == 64 || str_is(expr->name, "signed"));
    bool is_mask = str_is(expr->name, "bit_and") && mask < INT64_MAX && !(mask & (mask + 1));
    return is_mask ? below(mask + 1) : NO_WORD;
}

static IntRange range_of_meaning(const Program *program, const Def *def)
{
    return def->kind == DECL_OP ? range_of(program, def->module, def->decl->right, 0) : NO_WORD;
}

static void add_word(Words *words, IntRange word)
{
    words->narrowest = narrower(words->narrowest, word);
    uint64_t span = (uint64_t)word.most - (uint64_t)word.least;
    uint64_t widest = (uint64_t)words->widest.most - (uint64_t)words->widest.least;
    if (is_word(word) && (!is_word(words->widest) || span > widest))
        words->widest = word;
    else if (is_word(word) && span == widest)
        words->widest = int_range_within(words->widest, word);
}

Words words_of(const Program *program, const Slice *slice)
{
    Words words = {NO_WORD, NO_WORD};
    bool has_meanings = false;
    vec_each (part, &slice->parts) {
        if (part->kind != PART_NODE || !(graph_op_of(slice->graph, part->value)->flags & OP_DECLARED))
            continue;
        uint32_t declared = intmap_get(&program->op_decls, graph_op(slice->graph, part->value));
        add_word(&words, range_of_meaning(program, program->defs.items[declared - 1]));
        has_meanings = true;
    }
    if (is_word(words.narrowest))
        return words;
    IntRange others = ANY_INTEGER;
    vec_each (def, &program->callables)
        if (has_meanings)
            others = narrower(others, range_of_meaning(program, *def));
    return (Words){others, others};
}
