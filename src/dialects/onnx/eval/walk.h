/* Steps through several strided tensors at once, in runs that are as long as their layouts allow.
 *
 *     walk_start(&walk, 2);
 *     walk_add(&walk, size, strides);   for each axis, outermost first
 *     while (walk_next(&walk))          a run of `length` elements, from `at[k]` on and `step[k]` apart in tensor k
 */
#ifndef DIALECTS_ONNX_EVAL_WALK_H
#define DIALECTS_ONNX_EVAL_WALK_H

#include "dialects/onnx/shape/context.h"

enum { WALK_AXES = 2 * MAX_RANK + 1, WALK_TENSORS = 9 };

typedef struct WalkAxis {
    int64_t size, index, strides[WALK_TENSORS];
} WalkAxis;

typedef struct Walk {
    int tensors, rank;
    bool started, finished;
    int64_t length, at[WALK_TENSORS], step[WALK_TENSORS];
    WalkAxis axes[WALK_AXES]; /* those outside the run */
} Walk;

void walk_start(Walk *walk, int tensors);
/* At most WALK_AXES may be longer than 1. */
void walk_add(Walk *walk, int64_t size, const int64_t *strides);
/* Starts a walk over the shape of the first tensor, to which the others broadcast. False if one does not. */
bool walk_broadcast(Walk *walk, int count, const Tensor *const *tensors);
/* Starts a walk over `x` and over its totals, which lack the axes that have a bit in `mask`. */
void walk_reduction(Walk *walk, const Tensor *x, uint32_t mask);
bool walk_next(Walk *walk);
/* Walks to the end, copying from the second tensor to the first. False unless both have one dtype that can be moved. */
bool walk_copy(Walk *walk, Tensor *to, const Tensor *from);

/* Row-major strides; 0 for an axis of size 1, so that it broadcasts. */
void walk_strides(const Tensor *tensor, int64_t strides[MAX_RANK]);

#endif
