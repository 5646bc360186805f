/* Whether the two sides of a trial differ by more than rounding explains. */
#ifndef VERIFY_DIFFERENCE_H
#define VERIFY_DIFFERENCE_H

#include "verify/trial.h"

typedef struct Leniency {
    double share;     /* of a result's largest element, or of 1 if that is more, by which each may move */
    bool finite_only; /* NaN and infinity may come and go */
} Leniency;

typedef enum DifferenceKind {
    DIFFERENCE_NONE,
    DIFFERENCE_KIND, /* or sequences of different lengths */
    DIFFERENCE_TYPE,
    DIFFERENCE_ELEMENT,
    DIFFERENCE_UNSTABLE, /* the element agrees, but on the new side a runtime's rounding would move it */
    DIFFERENCE_TAIL,     /* the same, because the new operator is accurate only to the last digits of 1 */
    DIFFERENCE_BROKEN,   /* the new side cannot be computed at all */
} DifferenceKind;

typedef struct Difference {
    DifferenceKind kind;
    size_t root, item /* of a sequence */, element;
    double error; /* of an unstable element */
} Difference;

/* The first one, in a trial that is done. */
Difference difference_find(const Trial *trial, Leniency leniency);
/* Whether a finite element differs at all, in a trial that has no such difference. */
bool difference_in_digits(const Trial *trial);

#endif
