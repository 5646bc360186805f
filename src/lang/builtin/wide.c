#include "lang/builtin/wide.h"

#include <assert.h>

#include "base/intrinsics.h"

/* Two bits stay free, for the sign and for the carry of a negation or a division. */
enum { MAX_LENGTH = WIDE_BITS - 2 };

Wide wide_of(uint64_t bits, bool is_negative)
{
    Wide result = {.limbs = {(uint32_t)bits, (uint32_t)(bits >> 32)}};
    for (int i = 2; is_negative && i < WIDE_LIMBS; i++)
        result.limbs[i] = UINT32_MAX;
    return result;
}

uint64_t wide_low_bits(Wide a)
{
    return (uint64_t)a.limbs[1] << 32 | a.limbs[0];
}

bool wide_is_negative(Wide a)
{
    return a.limbs[WIDE_LIMBS - 1] >> 31;
}

unsigned wide_length(Wide a)
{
    if (wide_is_negative(a))
        a = wide_not(a);
    for (unsigned i = WIDE_LIMBS; i-- > 0;)
        if (a.limbs[i])
            return 32 * i + highest_bit(a.limbs[i]) + 1;
    return 0;
}

/* The limb at any index: zeros lie below the number, and its sign above. */
static uint32_t limb_at(const Wide *a, int64_t index)
{
    if (index >= WIDE_LIMBS)
        return wide_is_negative(*a) ? UINT32_MAX : 0;
    return index < 0 ? 0 : a->limbs[index];
}

static Wide add_with_carry(Wide a, Wide b, uint64_t carry)
{
    for (int i = 0; i < WIDE_LIMBS; i++, carry >>= 32) {
        carry += (uint64_t)a.limbs[i] + b.limbs[i];
        a.limbs[i] = (uint32_t)carry;
    }
    a.is_truncated |= b.is_truncated;
    return a;
}

Wide wide_add(Wide a, Wide b)
{
    Wide sum = add_with_carry(a, b, 0);
    sum.is_truncated |= wide_length(sum) > MAX_LENGTH;
    return sum;
}

Wide wide_negate(Wide a)
{
    return wide_add(wide_not(a), wide_of(1, false));
}

Wide wide_multiply(Wide a, Wide b)
{
    Wide product = {.is_truncated = a.is_truncated || b.is_truncated || wide_length(a) + wide_length(b) >= MAX_LENGTH};
    for (int i = 0; i < WIDE_LIMBS; i++) {
        uint64_t carry = 0;
        for (int j = 0; i + j < WIDE_LIMBS; j++, carry >>= 32) {
            carry += (uint64_t)a.limbs[i] * b.limbs[j] + product.limbs[i + j];
            product.limbs[i + j] = (uint32_t)carry;
        }
    }
    return product;
}

/* The bits of `a` from `start` on, which may be negative. */
static Wide bits_from(Wide a, int64_t start)
{
    Wide result = a;
    for (int i = 0; i < WIDE_LIMBS; i++) {
        int64_t index = i + (start >> 5);
        result.limbs[i] = (uint32_t)(((uint64_t)limb_at(&a, index + 1) << 32 | limb_at(&a, index)) >> (start & 31));
    }
    return result;
}

static int64_t clamp_shift(uint64_t by)
{
    return by < WIDE_BITS ? (int64_t)by : WIDE_BITS;
}

Wide wide_shift_left(Wide a, uint64_t by)
{
    bool is_zero = !wide_length(a) && !wide_is_negative(a);
    a.is_truncated |= !is_zero && wide_length(a) + clamp_shift(by) > MAX_LENGTH;
    return bits_from(a, -clamp_shift(by));
}

Wide wide_shift_right(Wide a, uint64_t by)
{
    assert(!a.is_truncated);
    return bits_from(a, clamp_shift(by));
}

Wide wide_not(Wide a)
{
    for (int i = 0; i < WIDE_LIMBS; i++)
        a.limbs[i] = ~a.limbs[i];
    return a;
}

static bool is_mask(Wide a)
{
    return !a.is_truncated && !wide_is_negative(a);
}

Wide wide_and(Wide a, Wide b)
{
    Wide result = {.is_truncated = (a.is_truncated || b.is_truncated) && !is_mask(a) && !is_mask(b)};
    for (int i = 0; i < WIDE_LIMBS; i++)
        result.limbs[i] = a.limbs[i] & b.limbs[i];
    return result;
}

Wide wide_or(Wide a, Wide b)
{
    return wide_not(wide_and(wide_not(a), wide_not(b)));
}

Wide wide_xor(Wide a, Wide b)
{
    for (int i = 0; i < WIDE_LIMBS; i++)
        a.limbs[i] ^= b.limbs[i];
    a.is_truncated |= b.is_truncated;
    return a;
}

int wide_compare(Wide a, Wide b)
{
    assert(!a.is_truncated && !b.is_truncated);
    if (wide_is_negative(a) != wide_is_negative(b))
        return wide_is_negative(a) ? -1 : 1;
    for (int i = WIDE_LIMBS; i-- > 0;)
        if (a.limbs[i] != b.limbs[i])
            return a.limbs[i] < b.limbs[i] ? -1 : 1;
    return 0;
}

/* Unlike `wide_negate`, it may use the bit that is kept free. */
static Wide negated_if(Wide a, bool negates)
{
    return negates ? add_with_carry(wide_not(a), wide_of(0, false), 1) : a;
}

Wide wide_divide(Wide a, Wide b, Wide *remainder)
{
    assert(!a.is_truncated && !b.is_truncated);
    Wide rest = negated_if(a, wide_is_negative(a)), divisor = negated_if(b, wide_is_negative(b));
    Wide quotient = wide_of(0, false);
    for (int bit = (int)wide_length(rest) - (int)wide_length(divisor); bit >= 0; bit--) {
        Wide part = bits_from(divisor, -bit);
        if (wide_compare(rest, part) >= 0) {
            rest = add_with_carry(rest, wide_not(part), 1);
            quotient.limbs[bit / 32] |= UINT32_C(1) << bit % 32;
        }
    }
    *remainder = negated_if(rest, wide_is_negative(a));
    quotient = negated_if(quotient, wide_is_negative(a) != wide_is_negative(b));
    quotient.is_truncated = wide_length(quotient) > MAX_LENGTH;
    return quotient;
}
