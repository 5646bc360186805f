/* Element types. The numbers are ONNX's, which makes that reader and writer trivial and costs the others nothing. */
#ifndef GRAPH_DTYPE_H
#define GRAPH_DTYPE_H

#include <stdint.h>

#include "base/str.h"

typedef enum DType {
    DTYPE_UNKNOWN,
    DTYPE_F32,
    DTYPE_U8,
    DTYPE_I8,
    DTYPE_U16,
    DTYPE_I16,
    DTYPE_I32,
    DTYPE_I64,
    DTYPE_STRING,
    DTYPE_BOOL,
    DTYPE_F16,
    DTYPE_F64,
    DTYPE_U32,
    DTYPE_U64,
    DTYPE_C64,
    DTYPE_C128,
    DTYPE_BF16,
    DTYPE_F8E4M3FN,
    DTYPE_F8E4M3FNUZ,
    DTYPE_F8E5M2,
    DTYPE_F8E5M2FNUZ,
    DTYPE_U4,
    DTYPE_I4,
    DTYPE_F4E2M1,
    DTYPE_F8E8M0,
    DTYPE_U2,
    DTYPE_I2,
    DTYPE_F6E2M3,
    DTYPE_F6E3M2,
    DTYPE_COUNT, /* of those above, which are all that a dialect has */
    /* Integers of the other widths up to 64, for typed operators. Their elements are stored in 64 bits. */
    DTYPE_ODD = 32,
    DTYPE_INDEX = DTYPE_ODD + 2 * 64 + 1, /* MLIR's `index`: like i64, but another type */
    DTYPE_LIMIT
} DType;

/* The elements of an opaque dtype are only bytes to the engine. */
typedef enum DTypeClass {
    CLASS_OPAQUE,
    CLASS_BOOL,
    CLASS_SIGNED,
    CLASS_UNSIGNED,
    CLASS_FLOAT,
    CLASS_STRING
} DTypeClass;

const char *dtype_name(DType dtype);
DType dtype_named(Str name); /* DTYPE_UNKNOWN if there is none */
/* The same, but also for what other tools call one, such as `float32`. */
DType dtype_known_as(Str name);
/* For `u3`, `i64` or `index`. Only some of those are reserved words. */
DType dtype_of_any_width(Str name);
DType dtype_integer(unsigned width, bool is_signed);
unsigned dtype_bits(DType dtype);  /* that an element takes in memory */
unsigned dtype_width(DType dtype); /* that count: the same, but for an odd dtype */
DTypeClass dtype_class(DType dtype);
bool dtype_is_integer(DType dtype);             /* signed or unsigned */
bool dtype_is_float(DType dtype);               /* f16, bf16, f32 or f64 */
bool dtype_is_numeric(DType dtype);             /* either of those, or bool */
bool dtype_holds(DType dtype, int64_t number);  /* for an integer or bool dtype */
int64_t dtype_wrap(DType dtype, uint64_t bits); /* the element of an integer dtype that has these low bits */

/* The two 16-bit formats. Narrowing rounds once, to nearest and ties to even. */
double dtype_widen_f16(uint16_t bits);
double dtype_widen_bf16(uint16_t bits);
uint16_t dtype_narrow_f16(double number);
uint16_t dtype_narrow_bf16(double number);
/* The nearest number that a float dtype can hold. */
double dtype_round(DType dtype, double number);

#endif
