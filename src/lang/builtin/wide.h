/* Integers of 256 bits in two's complement, for what is computed inside `wrap`. */
#ifndef LANG_BUILTIN_WIDE_H
#define LANG_BUILTIN_WIDE_H

#include <stdbool.h>
#include <stdint.h>

enum { WIDE_LIMBS = 8, WIDE_BITS = 32 * WIDE_LIMBS };

typedef struct Wide {
    uint32_t limbs[WIDE_LIMBS]; /* the lowest first */
    bool is_truncated;          /* the number may need more bits, and these are only its lowest */
} Wide;

/* The 64 bits, with ones above them if it is negative. */
Wide wide_of(uint64_t bits, bool is_negative);
uint64_t wide_low_bits(Wide a);

/* These give the right low bits for any operands. */
Wide wide_add(Wide a, Wide b);
Wide wide_negate(Wide a);
Wide wide_multiply(Wide a, Wide b);
Wide wide_shift_left(Wide a, uint64_t by);
Wide wide_not(Wide a);
Wide wide_and(Wide a, Wide b);
Wide wide_or(Wide a, Wide b);
Wide wide_xor(Wide a, Wide b);

/* For these, no operand may be truncated. */
bool wide_is_negative(Wide a);
/* How many bits it has beside its sign. */
unsigned wide_length(Wide a);
int wide_compare(Wide a, Wide b);
Wide wide_shift_right(Wide a, uint64_t by);
/* Truncates, as C does. The divisor must not be zero. */
Wide wide_divide(Wide a, Wide b, Wide *remainder);

#endif
