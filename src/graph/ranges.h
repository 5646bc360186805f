/* Interval arithmetic. Bounds are not rounded outward: nothing that reads them depends on their last digits. */
#ifndef GRAPH_RANGES_H
#define GRAPH_RANGES_H

#include "graph/floats.h"

Interval range_hull(Interval a, Interval b);
Interval range_max(Interval a, Interval b);
Interval range_min(Interval a, Interval b);
Interval range_negate(Interval a);
Interval range_abs(Interval a);
Interval range_add(Interval a, Interval b);
Interval range_multiply(Interval a, Interval b);
Interval range_invert(Interval a);
Interval range_power(Interval base, Interval exponent);
/* Of a sum of any number of such terms. */
Interval range_of_sum(Interval term);

/* Whether it holds both a positive and a negative number. */
bool range_has_both_signs(Interval range);

#endif
