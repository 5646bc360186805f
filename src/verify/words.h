/* Which integers the operators of a rule file work on. If their meanings reduce results to 32 bits, then a rule need
 * only hold for such words, and `Add(x, 0) => x` is not wrong for x = -1. */
#ifndef VERIFY_WORDS_H
#define VERIFY_WORDS_H

#include "verify/slice.h"

/* It holds 0. */
typedef struct IntRange {
    int64_t min;
    uint64_t max;
} IntRange;

#define ANY_INTEGER ((IntRange){INT64_MIN, UINT64_MAX})

static inline IntRange int_range_within(IntRange a, IntRange b)
{
    return (IntRange){MAX(a.min, b.min), MIN(a.max, b.max)};
}

IntRange int_range_of_bits(int64_t bits, bool is_signed);
/* The number in the range that has these low bits. */
int64_t int_range_wrap(IntRange range, uint64_t bits);

/* For inputs without a type: what all the slice's untyped operators reduce their results to or, if none of them does,
 * what the others do. */
IntRange words_of(const Program *program, const Slice *slice);
/* All that the meanings of a program reduce their results to, within one dtype; else the range of i64. */
IntRange words_of_program(const Program *program);

#endif
