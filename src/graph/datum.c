#include "graph/datum.h"

Datum datum_of(Tensor *tensor)
{
    if (!tensor)
        return (Datum){0};
    return (Datum){DATUM_TENSOR, .tensor = tensor};
}

Datum datum_copy(Heap *heap, const Datum *datum)
{
    if (datum->tensor)
        return datum_of(tensor_retain(datum->tensor));
    Datum copy = {.kind = datum->kind};
    vec_each (item, &datum->items)
        vec_push(heap, &copy.items, tensor_retain(*item));
    return copy;
}

void datum_put(Heap *heap, Datum *place, Datum datum)
{
    tensor_release(heap, place->tensor);
    vec_each (item, &place->items)
        tensor_release(heap, *item);
    vec_free(heap, &place->items);
    *place = datum;
}

void datum_free(Heap *heap, Datum *datum)
{
    datum_put(heap, datum, (Datum){0});
}

size_t datum_elements(const Datum *datum)
{
    size_t elements = 0;
    for (size_t i = 0; i < datum_count(datum); i++)
        elements += datum_item(datum, i)->count;
    return elements;
}
