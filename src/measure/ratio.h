/* How the times of two models relate, from runs in pairs. */
#ifndef MEASURE_RATIO_H
#define MEASURE_RATIO_H

#include "base/heap.h"

enum { RATIO_MIN_PAIRS = 12, RATIO_MAX_PAIRS = 96 };

/* Of the first model's time to the second's. The true ratio lies above `high`, and likewise below `low`, once in 400
 * times. So whoever looks at 12, 24, 48 and 96 pairs takes noise for a gain at most once in 100. */
typedef struct Ratio {
    double estimate, low, high;
} Ratio;

/* The times are positive. */
Ratio ratio_of_pairs(Heap *heap, const double *first, const double *second, size_t count);
/* Sorts them. */
double ratio_median(double *numbers, size_t count);

#endif
