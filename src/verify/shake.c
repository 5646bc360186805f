#include "verify/shake.h"

#include <math.h>

#include "verify/samples.h"

enum { SHAKE_UNITS = 2 };

double shake_epsilon(DType dtype)
{
    switch (dtype) {
    case DTYPE_F64: return 0x1p-52;
    case DTYPE_F16: return 0x1p-10;
    case DTYPE_BF16: return 0x1p-7;
    default: return 0x1p-23;
    }
}

double shake_min_normal(DType dtype)
{
    switch (dtype) {
    case DTYPE_F64: return 0x1p-1022;
    case DTYPE_F16: return 0x1p-14;
    default: return 0x1p-126;
    }
}

double shake_unit(DType dtype, double number)
{
    return shake_epsilon(dtype) * fmax(fabs(number), shake_min_normal(dtype));
}

size_t shake_element_behind(const Tensor *operand, const Tensor *result, size_t element)
{
    size_t at = 0, stride = 1;
    for (uint32_t back = 1; back <= MIN(operand->rank, result->rank); back++) {
        size_t size = (size_t)operand->dims[operand->rank - back], theirs = (size_t)result->dims[result->rank - back];
        at += element % theirs % size * stride;
        stride *= size;
        element /= theirs;
    }
    return at;
}

/* A normal number that leaves the lower half of its digits unused is taken to be exact. */
static bool seems_rounded(const Tensor *tensor, size_t at)
{
    int exponent;
    double number = tensor_float(tensor, at);
    double digits = ldexp(frexp(number, &exponent), -ilogb(shake_epsilon(tensor->dtype)) / 2);
    return isfinite(number) &&
           (digits != trunc(digits) || (number != 0 && fabs(number) < shake_min_normal(tensor->dtype)));
}

static double moved(DType dtype, double number, Shake *shake)
{
    if (number == 0 || !isfinite(number))
        return number;
    bool is_up = shake->turn == 1;
    if (shake->turn > 2)
        is_up = samples_random(&shake->seed) & 1;
    double step = copysign(SHAKE_UNITS * shake_unit(dtype, number), number);
    return is_up ? number + step : number - step;
}

static bool comes_from_rounded(const Tensor *tensor, size_t at, const Datum *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const Tensor *operand = operands[i].tensor;
        if (operand && operand->count && dtype_is_float(operand->dtype) &&
            seems_rounded(operand, shake_element_behind(operand, tensor, at)))
            return true;
    }
    return false;
}

/* Which elements are moved. */
typedef struct Choice {
    bool takes_all;
    const Datum *operands;
    uint32_t count;
} Choice;

static void shake_tensor(Heap *heap, Tensor **place, Choice choice, Shake *shake)
{
    Tensor *tensor = *place;
    if (!dtype_is_float(tensor->dtype))
        return;
    *place = tensor_new(heap, tensor->dtype, tensor->rank, tensor->dims);
    for (size_t i = 0; i < tensor->count; i++) {
        double number = tensor_float(tensor, i);
        if (choice.takes_all || seems_rounded(tensor, i) ||
            comes_from_rounded(tensor, i, choice.operands, choice.count))
            number = moved(tensor->dtype, number, shake);
        tensor_set_float(*place, i, number);
    }
    tensor_release(heap, tensor);
}

static void shake_datum(Heap *heap, Datum *datum, Choice choice, Shake *shake)
{
    if (datum->tensor)
        shake_tensor(heap, &datum->tensor, choice, shake);
    vec_each (item, &datum->items)
        shake_tensor(heap, item, choice, shake);
}

void shake_all(Heap *heap, Datum *datum, Shake *shake)
{
    shake_datum(heap, datum, (Choice){.takes_all = true}, shake);
}

void shake_rounded(Heap *heap, Datum *datum, const Datum *operands, uint32_t count, Shake *shake)
{
    shake_datum(heap, datum, (Choice){false, operands, count}, shake);
}
