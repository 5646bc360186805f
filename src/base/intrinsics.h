/* What GCC and Clang have beyond C11. A port to another compiler replaces this file. */
#ifndef BASE_INTRINSICS_H
#define BASE_INTRINSICS_H

#include <stdint.h>

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#if defined __MINGW32__ && !defined __clang__ /* where `printf` would mean Microsoft's, which lacks `%zu` */
#define PRINTF_LIKE(format_index) __attribute__((format(gnu_printf, format_index, (format_index) + 1)))
#else
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#endif
#define RETURNS_NONNULL __attribute__((returns_nonnull))
#define ALWAYS_INLINE __attribute__((always_inline))

/* For integers of any types. Each stores the wrapped result, and is true if that is not the exact one. */
#define ADD_OVERFLOWS(a, b, result) __builtin_add_overflow(a, b, result)
#define SUB_OVERFLOWS(a, b, result) __builtin_sub_overflow(a, b, result)
#define MUL_OVERFLOWS(a, b, result) __builtin_mul_overflow(a, b, result)

static inline unsigned bit_count(uint64_t bits)
{
    return (unsigned)__builtin_popcountll(bits);
}

/* These two give the position of a bit that is set, counted from 0. There must be one. */

static inline unsigned lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

static inline unsigned highest_bit(uint64_t bits)
{
    return 63 - (unsigned)__builtin_clzll(bits);
}

#endif
