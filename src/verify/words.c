#include "verify/words.h"

#include "graph/signature.h"
#include "ir/ir.h"

/* A smaller modulus is more likely an operator's job, such as parity, than the size of a word. */
enum { MIN_MODULUS = 256, MAX_DEPTH = 8 };

/* What a meaning has that does not reduce its result. */
#define NO_WORD ((IntRange){1, 0})

static bool is_word(IntRange range)
{
    return range.min <= 0;
}

static IntRange narrower(IntRange a, IntRange b)
{
    if (is_word(a) && is_word(b))
        return int_range_within(a, b);
    return is_word(a) ? a : b;
}

IntRange int_range_of_bits(int64_t bits, bool is_signed)
{
    assert(bits > 0 && bits <= 64);
    uint64_t max = UINT64_MAX >> (64 - bits) >> is_signed;
    return (IntRange){is_signed ? -(int64_t)max - 1 : 0, max};
}

int64_t int_range_wrap(IntRange range, uint64_t bits)
{
    uint64_t count = range.max - (uint64_t)range.min + 1;
    if (!count) /* the range has all 2^64 values */
        return (int64_t)bits;
    return (int64_t)((bits - (uint64_t)range.min) % count + (uint64_t)range.min);
}

/* 0 for anything but an integer. */
static int64_t literal_of(const Ir *ir)
{
    return ir->kind == IR_LITERAL && ir->value.kind == VAL_INT ? ir->value.integer : 0;
}

static IntRange below(int64_t modulus)
{
    return modulus >= MIN_MODULUS ? (IntRange){0, (uint64_t)modulus - 1} : NO_WORD;
}

/* What the outermost step of an expression reduces it to. */
static IntRange range_of(const Ir *ir, int depth)
{
    if (depth > MAX_DEPTH)
        return NO_WORD;
    if (ir->kind == IR_IF)
        return narrower(range_of(ir_part(ir, 1), depth + 1), range_of(ir_part(ir, 2), depth + 1));
    if (ir->kind == IR_BINARY && ir->binary == BINARY_REMAINDER)
        return below(literal_of(ir_part(ir, 1)));
    if (ir->kind == IR_CALL)
        return range_of(ir->def->ir->results.items, depth + 1);
    if (ir->parts.count != 2)
        return NO_WORD;
    int64_t first = literal_of(ir_part(ir, 0)), mask = MAX(first, literal_of(ir_part(ir, 1)));
    if ((ir_calls(ir, "wrap") || ir_calls(ir, "signed")) && first > 0 && first <= 64)
        return int_range_of_bits(first, ir_calls(ir, "signed"));
    bool is_mask = ir_calls(ir, "bit_and") && mask < INT64_MAX && !(mask & (mask + 1));
    return is_mask ? below(mask + 1) : NO_WORD;
}

static IntRange range_of_meaning(const Def *def)
{
    if (def->kind != DECL_OP || !def->ir->results.count)
        return NO_WORD;
    return range_of(def->ir->results.items, 0);
}

IntRange words_of(const Program *program, const Slice *slice)
{
    IntRange word = NO_WORD;
    bool has_meanings = false;
    vec_each (part, &slice->parts) {
        if (part->kind != PART_NODE || !(graph_op_of(slice->graph, part->value)->flags & OP_DECLARED) ||
            signature_of(slice->graph, part->value))
            continue;
        word = narrower(word, range_of_meaning(program_declaration(program, graph_op(slice->graph, part->value))));
        has_meanings = true;
    }
    if (is_word(word))
        return word;
    IntRange others = ANY_INTEGER;
    vec_each (def, &program->callables)
        if (has_meanings)
            others = narrower(others, range_of_meaning(*def));
    return others;
}

IntRange words_of_program(const Program *program)
{
    IntRange all = {0, 0};
    vec_each (def, &program->callables) {
        IntRange word = range_of_meaning(*def);
        if (is_word(word))
            all = (IntRange){MIN(all.min, word.min), MAX(all.max, word.max)};
    }
    return !all.max || (all.min < 0 && all.max > INT64_MAX) ? int_range_of_bits(64, true) : all;
}
