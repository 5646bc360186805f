#include "dialects/onnx/eval/narrow.h"

#include <assert.h>
#include <math.h>

/* A code is a sign, an exponent and a fraction. Codes above `largest` are `infinity`, if there is one, or NaN. A
 * format whose NaN is the sign bit has no negative zero. */
typedef struct Format {
    int fraction_bits, bias;
    unsigned largest, infinity, nan;
} Format;

static const Format formats[DTYPE_COUNT] = {
    [DTYPE_F8E4M3FN] = {3, 7, 0x7E, 0, 0x7F},   [DTYPE_F8E4M3FNUZ] = {3, 8, 0x7F, 0, 0x80},
    [DTYPE_F8E5M2] = {2, 15, 0x7B, 0x7C, 0x7E}, [DTYPE_F8E5M2FNUZ] = {2, 16, 0x7F, 0, 0x80},
    [DTYPE_F4E2M1] = {1, 1, 0x7, 0, 0},
};

bool narrow_integer_range(DType dtype, double *min, double *max)
{
    bool is_signed = dtype == DTYPE_I4 || dtype == DTYPE_I2;
    double codes = ldexp(1, (int)dtype_bits(dtype));
    *min = is_signed ? -codes / 2 : 0;
    *max = *min + codes - 1;
    return is_signed || dtype == DTYPE_U4 || dtype == DTYPE_U2;
}

bool narrow_is_known(DType dtype)
{
    double min, max;
    return formats[dtype].largest || dtype == DTYPE_F8E8M0 || narrow_integer_range(dtype, &min, &max);
}

static double decode(const Format *format, unsigned code, unsigned sign_bit)
{
    unsigned size = code & ~sign_bit, unit = 1U << format->fraction_bits;
    int exponent = (int)(size / unit);
    unsigned significand = size % unit;
    if (exponent)
        significand += unit;
    double number = ldexp(significand, MAX(exponent, 1) - format->bias - format->fraction_bits);
    if (size > format->largest || (code == sign_bit && format->nan == sign_bit))
        number = size && size == format->infinity ? INFINITY : NAN;
    return code & sign_bit ? -number : number;
}

double narrow_load(const Tensor *tensor, size_t index)
{
    unsigned bits = dtype_bits(tensor->dtype), sign_bit = 1U << (bits - 1);
    unsigned code = ((const uint8_t *)tensor->data)[index * bits / 8] >> (index * bits % 8) & (2 * sign_bit - 1);
    double min, max;
    if (narrow_integer_range(tensor->dtype, &min, &max))
        return code > max ? code + 2 * min : code;
    if (tensor->dtype == DTYPE_F8E8M0)
        return code == 0xFF ? NAN : ldexp(1, (int)code - 127);
    assert(formats[tensor->dtype].largest);
    return decode(&formats[tensor->dtype], code, sign_bit);
}

/* What a number becomes that is too large. */
static unsigned overflow_code(const Format *format, bool saturate)
{
    if (saturate || !format->nan)
        return format->largest;
    if (format->infinity)
        return format->infinity;
    return format->nan;
}

static unsigned encode(const Format *format, double number, unsigned sign_bit, bool saturate)
{
    unsigned sign = signbit(number) ? sign_bit : 0, size = format->largest + 1;
    if (isnan(number))
        return sign | format->nan;
    if (fabs(number) < 0x1p20) {
        int exponent = 1 - format->bias;
        if (number != 0)
            exponent = MAX(exponent, ilogb(number));
        size = ((unsigned)(exponent + format->bias - 1) << format->fraction_bits) +
               (unsigned)nearbyint(ldexp(fabs(number), format->fraction_bits - exponent));
    }
    if (size > format->largest)
        return sign | overflow_code(format, saturate);
    if (size == 0 && format->nan == sign_bit)
        return 0;
    return sign | size;
}

bool narrow_store(Tensor *tensor, size_t index, double number, bool saturate)
{
    const Format *format = &formats[tensor->dtype];
    unsigned bits = dtype_bits(tensor->dtype), sign_bit = 1U << (bits - 1), code;
    double min, max;
    if (format->largest && (format->nan || !isnan(number)))
        code = encode(format, number, sign_bit, saturate);
    else if (narrow_integer_range(tensor->dtype, &min, &max) && number >= min && number <= max &&
             number == trunc(number))
        code = (unsigned)(int)number & (2 * sign_bit - 1);
    else
        return false;
    ((uint8_t *)tensor->data)[index * bits / 8] |= (uint8_t)(code << (index * bits % 8));
    return true;
}
