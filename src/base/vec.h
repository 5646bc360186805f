/* Growable arrays. Zero is an empty one. The macros evaluate `vec` more than once. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include "base/heap.h"

#define Vec(Type)               \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

static inline void *vec_grow(Heap *heap, void *items, size_t *capacity, size_t needed, size_t size)
{
    size_t grown = MAX(needed, *capacity * 2 + 8);
    items = heap_resize(heap, items, grown, size);
    *capacity = grown;
    return items;
}

#define vec_reserve(heap, vec, needed)                                                                         \
    ((needed) > (vec)->capacity ? (void)((vec)->items = vec_grow(heap, (vec)->items, &(vec)->capacity, needed, \
                                                                 sizeof(__typeof__(*(vec)->items))))           \
                                : (void)0)
/* The item must not be computed by anything that changes the vector. */
#define vec_push(heap, vec, ...) \
    (vec_reserve(heap, vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)
#define vec_pop(vec) ((vec)->items[--(vec)->count])
#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_free(heap, vec) \
    (heap_free(heap, (vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))
/* Declares `item` as a pointer to each element. The vector must not grow meanwhile. */
#define vec_each(item, vec) \
    for (__typeof__(*(vec)->items) *(item) = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; (item)++)

typedef Vec(uint32_t) IdVec;

#endif
