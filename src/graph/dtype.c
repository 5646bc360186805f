#include "graph/dtype.h"

#include <assert.h>
#include <math.h>

#include "base/heap.h"

static const struct {
    const char *name;
    unsigned bits;
    DTypeClass class;
} dtypes[DTYPE_COUNT] = {
    [DTYPE_UNKNOWN] = {"?", 0, CLASS_OPAQUE},
    [DTYPE_BOOL] = {"bool", 8, CLASS_BOOL},
    [DTYPE_I8] = {"i8", 8, CLASS_SIGNED},
    [DTYPE_I16] = {"i16", 16, CLASS_SIGNED},
    [DTYPE_I32] = {"i32", 32, CLASS_SIGNED},
    [DTYPE_I64] = {"i64", 64, CLASS_SIGNED},
    [DTYPE_U8] = {"u8", 8, CLASS_UNSIGNED},
    [DTYPE_U16] = {"u16", 16, CLASS_UNSIGNED},
    [DTYPE_U32] = {"u32", 32, CLASS_UNSIGNED},
    [DTYPE_U64] = {"u64", 64, CLASS_UNSIGNED},
    [DTYPE_F16] = {"f16", 16, CLASS_FLOAT},
    [DTYPE_BF16] = {"bf16", 16, CLASS_FLOAT},
    [DTYPE_F32] = {"f32", 32, CLASS_FLOAT},
    [DTYPE_F64] = {"f64", 64, CLASS_FLOAT},
    [DTYPE_STRING] = {"string", 8 * sizeof(Str), CLASS_STRING},
    [DTYPE_C64] = {"complex64", 64, CLASS_OPAQUE},
    [DTYPE_C128] = {"complex128", 128, CLASS_OPAQUE},
    [DTYPE_F8E4M3FN] = {"f8e4m3fn", 8, CLASS_OPAQUE},
    [DTYPE_F8E4M3FNUZ] = {"f8e4m3fnuz", 8, CLASS_OPAQUE},
    [DTYPE_F8E5M2] = {"f8e5m2", 8, CLASS_OPAQUE},
    [DTYPE_F8E5M2FNUZ] = {"f8e5m2fnuz", 8, CLASS_OPAQUE},
    [DTYPE_F8E8M0] = {"f8e8m0", 8, CLASS_OPAQUE},
    [DTYPE_F6E2M3] = {"f6e2m3", 6, CLASS_OPAQUE},
    [DTYPE_F6E3M2] = {"f6e3m2", 6, CLASS_OPAQUE},
    [DTYPE_F4E2M1] = {"f4e2m1", 4, CLASS_OPAQUE},
    [DTYPE_U4] = {"uint4", 4, CLASS_OPAQUE}, /* spelt out, because `i2` and `u4` are likely names of variables */
    [DTYPE_I4] = {"int4", 4, CLASS_OPAQUE},
    [DTYPE_U2] = {"uint2", 2, CLASS_OPAQUE},
    [DTYPE_I2] = {"int2", 2, CLASS_OPAQUE},
};

#define BOTH(width) "u" #width, "i" #width
#define TEN(tens)                                                                                            \
    BOTH(tens##0), BOTH(tens##1), BOTH(tens##2), BOTH(tens##3), BOTH(tens##4), BOTH(tens##5), BOTH(tens##6), \
        BOTH(tens##7), BOTH(tens##8), BOTH(tens##9)

/* By twice the width, and one more if it is signed. */
static const char odd_names[][4] = {TEN(), TEN(1), TEN(2), TEN(3), TEN(4), TEN(5), TEN(6)};

const char *dtype_name(DType dtype)
{
    if (dtype == DTYPE_INDEX)
        return "index";
    return dtype < DTYPE_ODD ? dtypes[dtype].name : odd_names[dtype - DTYPE_ODD];
}

DType dtype_integer(unsigned width, bool is_signed)
{
    assert(width >= 1 && width <= 64);
    switch (width) {
    case 8: return is_signed ? DTYPE_I8 : DTYPE_U8;
    case 16: return is_signed ? DTYPE_I16 : DTYPE_U16;
    case 32: return is_signed ? DTYPE_I32 : DTYPE_U32;
    case 64: return is_signed ? DTYPE_I64 : DTYPE_U64;
    default: return (DType)(DTYPE_ODD + 2 * width + is_signed);
    }
}

DType dtype_of_any_width(Str name)
{
    for (unsigned i = 2; name.length <= 3 && i < 2 * 65; i++)
        if (str_is(name, odd_names[i]))
            return dtype_integer(i / 2, i % 2);
    return str_is(name, "index") ? DTYPE_INDEX : DTYPE_UNKNOWN;
}

DType dtype_named(Str name)
{
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++)
        if (str_is(name, dtypes[dtype].name))
            return (DType)dtype;
    return DTYPE_UNKNOWN;
}

DType dtype_known_as(Str name)
{
    static const struct {
        const char *name;
        DType dtype;
    } others[] = {
        {"float", DTYPE_F32},   {"float32", DTYPE_F32}, {"fp32", DTYPE_F32},   {"double", DTYPE_F64},
        {"float64", DTYPE_F64}, {"float16", DTYPE_F16}, {"fp16", DTYPE_F16},   {"bfloat16", DTYPE_BF16},
        {"int8", DTYPE_I8},     {"int16", DTYPE_I16},   {"int32", DTYPE_I32},  {"int64", DTYPE_I64},
        {"uint8", DTYPE_U8},    {"uint16", DTYPE_U16},  {"uint32", DTYPE_U32}, {"uint64", DTYPE_U64},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (str_is(name, others[i].name))
            return others[i].dtype;
    return dtype_named(name);
}

unsigned dtype_bits(DType dtype)
{
    return dtype < DTYPE_ODD ? dtypes[dtype].bits : 64;
}

unsigned dtype_width(DType dtype)
{
    return dtype < DTYPE_ODD ? dtypes[dtype].bits : (dtype - DTYPE_ODD) / 2;
}

DTypeClass dtype_class(DType dtype)
{
    if (dtype < DTYPE_ODD)
        return dtypes[dtype].class;
    return dtype % 2 ? CLASS_SIGNED : CLASS_UNSIGNED;
}

bool dtype_is_integer(DType dtype)
{
    return dtype_class(dtype) == CLASS_SIGNED || dtype_class(dtype) == CLASS_UNSIGNED;
}

bool dtype_is_float(DType dtype)
{
    return dtype_class(dtype) == CLASS_FLOAT;
}

bool dtype_is_numeric(DType dtype)
{
    return dtype == DTYPE_BOOL || dtype_is_integer(dtype) || dtype_is_float(dtype);
}

bool dtype_holds(DType dtype, int64_t number)
{
    unsigned bits = dtype == DTYPE_BOOL ? 1 : dtype_width(dtype);
    if (dtype_class(dtype) == CLASS_SIGNED)
        return bits == 64 || (number >= -(INT64_C(1) << (bits - 1)) && number < INT64_C(1) << (bits - 1));
    return number >= 0 && (bits == 64 || (uint64_t)number < UINT64_C(1) << bits);
}

int64_t dtype_wrap(DType dtype, uint64_t bits)
{
    unsigned spare = 64 - dtype_width(dtype);
    if (dtype_class(dtype) == CLASS_SIGNED)
        return (int64_t)(bits << spare) >> spare;
    return (int64_t)(bits << spare >> spare);
}

/* The sign of a weight cannot be predicted, so nothing branches on it. */
double dtype_widen_f16(uint16_t bits)
{
    uint64_t digits = bits & 0x7FFF, wide = (digits << 42) + ((uint64_t)(1023 - 15) << 52);
    if (UNLIKELY(digits < 0x400 || digits >= 0x7C00)) {
        double size = (double)digits * 0x1p-24;
        if (digits >= 0x7C00)
            size = digits > 0x7C00 ? NAN : INFINITY;
        memcpy(&wide, &size, sizeof wide);
    }
    wide |= (uint64_t)(bits >> 15) << 63;
    double number;
    memcpy(&number, &wide, sizeof number);
    return number;
}

double dtype_widen_bf16(uint16_t bits)
{
    uint32_t wide = (uint32_t)bits << 16;
    float number;
    memcpy(&number, &wide, sizeof number);
    return number;
}

/* To a 16-bit IEEE format with this many bits of fraction. A carry from rounding lands in the exponent's field. */
static inline uint16_t narrow(double number, int fraction_bits)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    int bias = (1 << (14 - fraction_bits)) - 1, exponent = (int)(bits >> 52 & 0x7FF) - 1023;
    unsigned infinity = (unsigned)(2 * bias + 1) << fraction_bits, sign = (unsigned)(bits >> 63) << 15;
    if (exponent > -bias && exponent <= bias) {
        int cut = 52 - fraction_bits;
        uint64_t size = (bits << 1 >> 1) - ((uint64_t)(1023 - bias) << 52);
        return (uint16_t)(sign | (size + (UINT64_C(1) << (cut - 1)) - 1 + (size >> cut & 1)) >> cut);
    }
    if (exponent > bias && isnan(number))
        return (uint16_t)(sign | infinity | 1U << (fraction_bits - 1));
    if (exponent > bias)
        return (uint16_t)(sign | infinity);
    int dropped = 52 - fraction_bits + 1 - bias - exponent; /* the number is subnormal */
    if (dropped > 53)
        return (uint16_t)sign;
    uint64_t digits = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    digits = (digits + (UINT64_C(1) << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    return (uint16_t)(sign | digits);
}

uint16_t dtype_narrow_f16(double number)
{
    return narrow(number, 10);
}

uint16_t dtype_narrow_bf16(double number)
{
    return narrow(number, 7);
}

double dtype_round(DType dtype, double number)
{
    switch (dtype) {
    case DTYPE_F16: return dtype_widen_f16(dtype_narrow_f16(number));
    case DTYPE_BF16: return dtype_widen_bf16(dtype_narrow_bf16(number));
    case DTYPE_F32: return (float)number;
    default: return number;
    }
}
