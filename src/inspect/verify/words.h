/* Which integers the operators of a rule file work on. If their meanings reduce results to 32 bits, then a rule need
 * only hold for such words, and `Add(x, 0) => x` is not wrong for x = -1. */
#ifndef INSPECT_VERIFY_WORDS_H
#define INSPECT_VERIFY_WORDS_H

#include "inspect/verify/excerpt.h"

typedef struct Range {
    int64_t least, most;
} Range;

#define ANY_INTEGER ((Range){INT64_MIN, INT64_MAX})

static inline Range range_within(Range a, Range b)
{
    return (Range){MAX(a.least, b.least), MIN(a.most, b.most)};
}

/* Of so many bits; an unsigned one is cut off where 64-bit integers end. */
Range range_of_bits(int64_t bits, bool is_signed);

/* What the excerpt's declared operators reduce their results to or, if none of them does, what the others do. */
Range words_of(const Program *program, const Excerpt *excerpt);

#endif
