/* Operators that treat floats alike. */
#ifndef DIALECTS_ONNX_FLOATS_CLASSES_H
#define DIALECTS_ONNX_FLOATS_CLASSES_H

#include "dialects/onnx/floats/floats.h"

/* How the facts of a node follow from its operands and attributes, beyond what its class says. */
typedef enum Formula {
    FORMULA_FIXED,
    FORMULA_MOVE,
    FORMULA_REARRANGE,
    FORMULA_GATHER,
    FORMULA_MAX_POOL,
    FORMULA_PAD,
    FORMULA_FILL,
    FORMULA_CAST,
    FORMULA_NEG,
    FORMULA_ABS,
    FORMULA_RELU,
    FORMULA_SLOPE,
    FORMULA_CLIP,
    FORMULA_MAX,
    FORMULA_MIN,
    FORMULA_ADD,
    FORMULA_SUB,
    FORMULA_MUL,
    FORMULA_DIV,
    FORMULA_RECIPROCAL,
    FORMULA_POW,
    FORMULA_SQRT,
    FORMULA_EXP,
    FORMULA_SIGMOID,
    FORMULA_WAVE,
    FORMULA_SUM,
    FORMULA_MEAN,
    FORMULA_LENGTH,
    FORMULA_PRODUCT,
    FORMULA_PACKED_PRODUCT,
    FORMULA_BATCH_NORM,
    FORMULA_CENTRING_NORM,
} Formula;

enum {
    NEVER_ROUNDS = 1 << 0,   /* as far as runtimes could differ in it */
    ROUNDS_EXACTLY = 1 << 1, /* as IEEE 754 defines */
    MAY_CANCEL = 1 << 2,
    NORMALISES = 1 << 3
};

typedef struct FloatClass {
    const char *ops; /* with spaces between them */
    uint8_t uses[MAX_FLOAT_USES];
    Formula formula;
    unsigned flags;
    Interval range; /* that no result leaves; all numbers if it is left out */
} FloatClass;

extern const FloatClass float_classes[];

#endif
