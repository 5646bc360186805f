/* What a value is when a graph runs. An optional that holds something is that thing. */
#ifndef GRAPH_DATUM_H
#define GRAPH_DATUM_H

#include "base/vec.h"
#include "graph/tensor.h"

typedef enum DatumKind {
    DATUM_ABSENT, /* an omitted operand, or what has not been computed */
    DATUM_TENSOR,
    DATUM_SEQUENCE,
    DATUM_NOTHING, /* an empty optional */
    DATUM_POISON,  /* only from the meaning of a declared operator */
} DatumKind;

/* It owns a reference to each of its tensors. */
typedef struct Datum {
    DatumKind kind;
    Tensor *tensor;      /* NULL unless it is one */
    Vec(Tensor *) items; /* of a sequence */
} Datum;

/* Takes over the caller's reference. NULL gives an absent one. */
Datum datum_of(Tensor *tensor);
Datum datum_copy(Heap *heap, const Datum *datum);
/* Frees what `*place` was, and takes over `datum`. */
void datum_put(Heap *heap, Datum *place, Datum datum);
/* Leaves it absent. */
void datum_free(Heap *heap, Datum *datum);

/* These see a tensor as a sequence of one. */

static inline size_t datum_count(const Datum *datum)
{
    if (datum->tensor)
        return 1;
    return datum->items.count;
}

static inline Tensor *datum_item(const Datum *datum, size_t index)
{
    if (datum->tensor)
        return datum->tensor;
    return datum->items.items[index];
}

size_t datum_elements(const Datum *datum);

#endif
