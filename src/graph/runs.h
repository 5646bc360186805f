/* Hands out runs of consecutive places in an array that someone else keeps, and uses them again once they are free. */
#ifndef GRAPH_RUNS_H
#define GRAPH_RUNS_H

#include "base/vec.h"

/* A run of this length or more is rounded up to a power of two, so that a node that grows leaves no trail. */
enum { EXACT_RUN_BITS = 5, EXACT_RUNS = 1 << EXACT_RUN_BITS, RUN_CLASSES = EXACT_RUNS + 33 - EXACT_RUN_BITS };

/* Zero has handed out nothing. Place 0 is never part of a run. */
typedef struct RunPool {
    IdVec free[RUN_CLASSES];
    uint32_t last; /* the array needs an item at this place */
} RunPool;

static inline unsigned runs_class(uint32_t length)
{
    return length < EXACT_RUNS ? length : EXACT_RUNS + highest_bit(length - 1) + 1 - EXACT_RUN_BITS;
}

/* The first place of the run. */
static inline uint32_t runs_take(Heap *heap, RunPool *pool, uint32_t length)
{
    unsigned size_class = runs_class(length);
    if (pool->free[size_class].count)
        return vec_pop(&pool->free[size_class]);
    uint64_t room = size_class < EXACT_RUNS ? length : (uint64_t)EXACT_RUNS << (size_class - EXACT_RUNS);
    if (pool->last + room >= UINT32_MAX)
        heap_exhausted(heap);
    pool->last += (uint32_t)room;
    return pool->last - (uint32_t)room + 1;
}

static inline void runs_give_back(Heap *heap, RunPool *pool, uint32_t first, uint32_t length)
{
    if (length)
        vec_push(heap, &pool->free[runs_class(length)], first);
}

static inline void runs_free(Heap *heap, RunPool *pool)
{
    for (unsigned size_class = 0; size_class < RUN_CLASSES; size_class++)
        vec_free(heap, &pool->free[size_class]);
    pool->last = 0;
}

#endif
