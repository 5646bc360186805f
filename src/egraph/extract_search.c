/* Branch and bound, for results of few classes. It recurses once for each class that it decides. */
#include <math.h>

#include "egraph/extract.h"

enum { MAX_CLASSES = 128, FUEL = 1 << 20 };

typedef struct Searcher {
    const Extractor *extractor;
    const EGraph *egraph;
    EId *best, *choice;
    double best_cost;
    double *least; /* the lightest e-node of each class */
    bool *is_needed;
    IdVec needed, stack;
    uint32_t *marks, mark;
    int64_t fuel;
} Searcher;

static bool makes_cycle(Searcher *searcher, EId node, EId leader)
{
    const EGraph *egraph = searcher->egraph;
    searcher->mark++;
    searcher->stack.count = 0;
    vec_push(egraph->heap, &searcher->stack, node);
    while (searcher->stack.count) {
        node = vec_pop(&searcher->stack);
        searcher->fuel -= egraph->nodes[node].arity;
        for (uint32_t i = 0; i < egraph->nodes[node].arity; i++) {
            EId operand = egraph_args(egraph, node)[i];
            if (operand == leader)
                return true;
            if (searcher->choice[operand] && searcher->marks[operand] != searcher->mark)
                vec_push(egraph->heap, &searcher->stack, searcher->choice[operand]);
            searcher->marks[operand] = searcher->mark;
        }
    }
    return false;
}

/* Returns the least that this adds to the cost. */
static double need(Searcher *searcher, EId leader)
{
    if (!leader || searcher->is_needed[leader])
        return 0;
    searcher->is_needed[leader] = true;
    vec_push(searcher->egraph->heap, &searcher->needed, leader);
    return searcher->least[leader];
}

/* The needed classes before `next` are decided, and `bound` counts the others at their least. */
static void decide(Searcher *searcher, size_t next, double bound)
{
    const EGraph *egraph = searcher->egraph;
    size_t count = searcher->needed.count;
    if (next == count) {
        searcher->best_cost = bound;
        vec_each (leader, &searcher->needed)
            searcher->best[*leader] = searcher->choice[*leader];
        return;
    }
    EId leader = searcher->needed.items[next];
    eindex_each (entry, searcher->extractor->index, leader) {
        uint32_t arity = egraph->nodes[entry->node].arity;
        searcher->fuel -= arity + 1;
        if (searcher->fuel <= 0)
            return;
        double cost = bound + (searcher->extractor->weights[entry->node] - searcher->least[leader]);
        for (uint32_t i = 0; i < arity; i++)
            cost += need(searcher, egraph_args(egraph, entry->node)[i]);
        if (extract_is_cheaper(cost, searcher->best_cost) && searcher->needed.count <= MAX_CLASSES &&
            !makes_cycle(searcher, entry->node, leader)) {
            searcher->choice[leader] = entry->node;
            decide(searcher, next + 1, cost);
            searcher->choice[leader] = 0;
        }
        while (searcher->needed.count > count)
            searcher->is_needed[vec_pop(&searcher->needed)] = false;
    }
}

void extract_search(const Extractor *extractor, EId *choice)
{
    const EGraph *egraph = extractor->egraph;
    Heap *heap = heap_child(egraph->heap);
    Searcher searcher = {extractor,
                         egraph,
                         choice,
                         heap_new(heap, EId, egraph->count),
                         extract_shared_cost(extractor, choice),
                         heap_new(heap, double, egraph->count),
                         heap_new(heap, bool, egraph->count),
                         .marks = heap_new(heap, uint32_t, egraph->count),
                         .fuel = FUEL};
    for (EId id = 1; id < egraph->count; id++) {
        searcher.least[id] = INFINITY;
        eindex_each (entry, extractor->index, id)
            searcher.least[id] = fmin(searcher.least[id], extractor->weights[entry->node]);
    }
    double bound = 0;
    vec_each (root, &extractor->roots)
        bound += need(&searcher, *root);
    decide(&searcher, 0, bound);
    vec_free(egraph->heap, &searcher.needed);
    vec_free(egraph->heap, &searcher.stack);
    heap_close(heap);
}
