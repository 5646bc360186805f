/* Moving floats by a few units in their last place, to see how far rounding alone can move a result. */
#ifndef VERIFY_SHAKE_H
#define VERIFY_SHAKE_H

#include "graph/datum.h"

typedef enum ShakeKind {
    SHAKE_NONE,
    SHAKE_ROUNDINGS, /* each float that a side may have rounded */
    SHAKE_INPUTS,    /* each float of the inputs, on the old side alone */
} ShakeKind;

typedef struct Shake {
    ShakeKind kind;
    uint32_t turn; /* on turn 1 all go up, on turn 2 down, and on the others at random */
    uint64_t seed;
} Shake;

/* The distance from 1 to the next number of a float dtype. */
double shake_epsilon(DType dtype);
double shake_min_normal(DType dtype);
/* The distance from a number to the next one of the dtype, or up to twice that. */
double shake_unit(DType dtype, double number);

/* These put shaken copies in the place of a datum's tensors of floats. */

void shake_all(Heap *heap, Datum *datum, Shake *shake);
/* An element stays if it is a round number, such as 2.5, and so are those that broadcast to it from `operands`. */
void shake_rounded(Heap *heap, Datum *datum, const Datum *operands, uint32_t count, Shake *shake);

/* The element of an operand that broadcasting would bring to that element of a result. Neither is empty. */
size_t shake_element_behind(const Tensor *operand, const Tensor *result, size_t element);

#endif
