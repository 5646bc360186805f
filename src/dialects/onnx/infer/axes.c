/* The symbols of the main graph's inputs. Exporters give different axes one name, and no runtime checks that they
 * agree. So each further axis of a name gets a symbol of its own, until an operator is found that needs them equal. */
#include "dialects/onnx/infer/internal.h"
#include "graph/dim_value.h"

/* The symbol that stands for all those that are known to equal this one. */
static Dim leader(Axes *axes, Dim symbol)
{
    uint32_t place = intmap_get(&axes->places, (uint64_t)symbol) - 1;
    Axis *items = axes->list.items;
    for (; items[place].equal != place; place = items[place].equal)
        items[place].equal = items[items[place].equal].equal;
    return items[place].symbol;
}

Dim axes_next(Axes *axes, Graph *graph, Dim name)
{
    if (axes->next == axes->list.count) {
        uint32_t number = ++*intmap_at(graph->heap, &axes->counts, (uint64_t)name);
        Dim symbol = number == 1 ? name : dim_namesake(graph->dims, name, number);
        vec_push(graph->heap, &axes->list, (Axis){name, symbol, axes->next});
        *intmap_at(graph->heap, &axes->places, (uint64_t)symbol) = axes->next + 1;
    }
    assert(axes->list.items[axes->next].name == name);
    return leader(axes, axes->list.items[axes->next++].symbol);
}

void axes_equate(Axes *axes, Dim a, Dim b)
{
    if (!intmap_get(&axes->places, (uint64_t)a) || !intmap_get(&axes->places, (uint64_t)b))
        return;
    uint32_t first = intmap_get(&axes->places, (uint64_t)leader(axes, a)) - 1;
    uint32_t second = intmap_get(&axes->places, (uint64_t)leader(axes, b)) - 1;
    if (first == second || axes->list.items[first].name != axes->list.items[second].name)
        return;
    axes->list.items[MAX(first, second)].equal = MIN(first, second);
    axes->have_merged = true;
}

void axes_rewind(Axes *axes)
{
    axes->next = 0;
    axes->have_merged = false;
}

void axes_free(Axes *axes, Heap *heap)
{
    vec_free(heap, &axes->list);
    intmap_free(heap, &axes->places);
    intmap_free(heap, &axes->counts);
}
