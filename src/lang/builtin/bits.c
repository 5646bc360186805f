/* Built-in functions on the bits of a word, and the two that only meanings need. */
#include "lang/builtin/builtin.h"
#include "lang/builtin/integers.h"

typedef struct Word {
    unsigned width;
    uint64_t bits;
} Word;

static uint64_t low_mask(unsigned width)
{
    return width ? UINT64_MAX >> (64 - width) : 0;
}

static bool width_argument(Call *call, int64_t least, unsigned *width)
{
    Val given = call->args[0];
    if (!integers_convert(call, &given))
        return false;
    *width = (unsigned)given.integer;
    if (given.kind == VAL_WIDE || given.integer < least || given.integer > 64)
        call_fail(call, "a width must be from %d to 64 bits", (int)least);
    return !call->fault;
}

/* The first two arguments: a width, and a number whose low bits count. */
static bool word_arguments(Call *call, Word *word)
{
    Val number = call->args[1];
    if (!width_argument(call, 1, &word->width) || !integers_convert(call, &number))
        return false;
    word->bits = integers_low_bits(number) & low_mask(word->width);
    return true;
}

static Val mask(Call *call)
{
    unsigned width;
    return width_argument(call, 0, &width) ? val_unsigned(low_mask(width)) : UNKNOWN;
}

static Val count_ones(Call *call)
{
    Word word;
    return word_arguments(call, &word) ? val_int(bit_count(word.bits)) : UNKNOWN;
}

static Val leading_zeros(Call *call)
{
    Word word;
    if (!word_arguments(call, &word))
        return UNKNOWN;
    return val_int(word.bits ? word.width - 1 - highest_bit(word.bits) : word.width);
}

static Val trailing_zeros(Call *call)
{
    Word word;
    if (!word_arguments(call, &word))
        return UNKNOWN;
    return val_int(word.bits ? lowest_bit(word.bits) : word.width);
}

static Val rotate(Call *call, bool is_left)
{
    Word word;
    Val count = call->args[2];
    if (!word_arguments(call, &word) || !integers_convert(call, &count))
        return UNKNOWN;
    count = integers_arithmetic(call, BINARY_REMAINDER, count, val_int(word.width));
    if (count.kind != VAL_INT)
        return UNKNOWN;
    unsigned by = (unsigned)(word.width + (is_left ? count.integer : -count.integer)) % word.width;
    if (!by)
        return val_unsigned(word.bits);
    return val_unsigned((word.bits << by | word.bits >> (word.width - by)) & low_mask(word.width));
}

static Val rotate_left(Call *call)
{
    return rotate(call, true);
}

static Val rotate_right(Call *call)
{
    return rotate(call, false);
}

/* It spreads through a meaning just as an unknown does through a condition. */
static Val poison(Call *call)
{
    (void)call;
    return UNKNOWN;
}

static Val undefined(Call *call)
{
    return call_fail(call, "the operation is undefined");
}

const Builtin builtin_bits[] = {
    {"count_ones", count_ones, 2, 2, WRAPS},
    {"leading_zeros", leading_zeros, 2, 2, WRAPS},
    {"mask", mask, 1, 1, 0},
    {"poison", poison, 0, 0, 0},
    {"rotate_left", rotate_left, 3, 3, 0},
    {"rotate_right", rotate_right, 3, 3, 0},
    {"trailing_zeros", trailing_zeros, 2, 2, WRAPS},
    {"undefined", undefined, 0, 0, 0},
    {0},
};
