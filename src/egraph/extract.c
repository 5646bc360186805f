/* Choosing bottom-up, the cheapest class first, as in Knuth's version of Dijkstra's algorithm. An e-node is costed only
 * when its operands are settled, so no choice has a cycle. */
#include "egraph/extract.h"

#include <math.h>
#include <string.h>

/* How many classes below an e-node are searched for those that its operands share. */
enum { MAX_WALK = 32, MAX_FRONTIER = 32 };

typedef struct Offer {
    double cost;
    EId node;
} Offer;

typedef struct Chooser {
    const Extractor *extractor;
    const EGraph *egraph;
    bool shares;
    EId *choice;
    double *costs;
    uint32_t *ranks; /* in which the classes were settled, from 1 */
    Vec(Offer) heap;
} Chooser;

static bool precedes(Offer a, Offer b)
{
    return a.cost < b.cost || (a.cost == b.cost && a.node < b.node);
}

static void push(Chooser *chooser, Offer offer)
{
    size_t at = chooser->heap.count;
    vec_push(chooser->egraph->heap, &chooser->heap, offer);
    Offer *offers = chooser->heap.items;
    for (; at && precedes(offer, offers[(at - 1) / 2]); at = (at - 1) / 2)
        offers[at] = offers[(at - 1) / 2];
    offers[at] = offer;
}

static Offer pop(Chooser *chooser)
{
    Offer *offers = chooser->heap.items, first = offers[0], last = vec_pop(&chooser->heap);
    size_t at = 0, count = chooser->heap.count;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && precedes(offers[child + 1], offers[child]);
        if (!precedes(offers[child], last))
            break;
        offers[at] = offers[child];
    }
    offers[at] = last;
    return first;
}

static double tree_cost_of(const Chooser *chooser, EId node)
{
    const EGraph *egraph = chooser->egraph;
    const EId *args = egraph_args(egraph, node);
    bool follows = egraph->heads.items[egraph->nodes[node].head].follows;
    double cost = chooser->extractor->weights[node];
    for (uint32_t i = follows; i < egraph->nodes[node].arity; i++)
        cost += chooser->costs[args[i]];
    return follows ? fmax(cost, chooser->costs[args[0]]) : cost;
}

/* The classes still to be paid for, the one that was settled last at the end. */
typedef struct Frontier {
    EId classes[MAX_FRONTIER];
    uint32_t count;
} Frontier;

/* Leaves are left out, as they would keep it from ever narrowing to one class. False if there is no room. */
static bool add_operands(const Chooser *chooser, Frontier *frontier, EId node)
{
    const EGraph *egraph = chooser->egraph;
    if (frontier->count + egraph->nodes[node].arity > MAX_FRONTIER)
        return false;
    for (uint32_t i = 0; i < egraph->nodes[node].arity; i++) {
        EId operand = egraph_args(egraph, node)[i], *classes = frontier->classes;
        uint32_t at = frontier->count;
        while (at && chooser->ranks[classes[at - 1]] > chooser->ranks[operand])
            at--;
        if (!egraph->nodes[chooser->choice[operand]].arity || (at && classes[at - 1] == operand))
            continue;
        memmove(classes + at + 1, classes + at, (frontier->count++ - at) * sizeof *classes);
        classes[at] = operand;
    }
    return true;
}

/* Walks down until all paths meet in one class. If they do not soon, the dearest stands for all. */
static double shared_cost_of(const Chooser *chooser, EId node)
{
    const double *weights = chooser->extractor->weights;
    Frontier frontier;
    frontier.count = 0;
    if (!add_operands(chooser, &frontier, node))
        return tree_cost_of(chooser, node);
    double cost = weights[node], rest = 0;
    for (unsigned walked = 0; frontier.count > 1 && walked < MAX_WALK; walked++) {
        EId last = frontier.classes[--frontier.count];
        cost += add_operands(chooser, &frontier, chooser->choice[last]) ? weights[chooser->choice[last]]
                                                                        : chooser->costs[last];
    }
    for (uint32_t i = 0; i < frontier.count; i++)
        rest = fmax(rest, chooser->costs[frontier.classes[i]]);
    return cost + rest;
}

static void offer(Chooser *chooser, EId node)
{
    EId leader = egraph_find(chooser->egraph, node);
    if (chooser->ranks[leader])
        return;
    Offer new = {chooser->shares ? shared_cost_of(chooser, node) : tree_cost_of(chooser, node), node};
    if (chooser->choice[leader] && !precedes(new, (Offer){chooser->costs[leader], chooser->choice[leader]}))
        return;
    chooser->choice[leader] = node;
    chooser->costs[leader] = new.cost;
    push(chooser, new);
}

static EId *choose(const Extractor *extractor, bool shares)
{
    const EGraph *egraph = extractor->egraph;
    Heap *heap = egraph->heap;
    Chooser chooser = {extractor,
                       egraph,
                       shares,
                       heap_new(heap, EId, egraph->count),
                       heap_new(heap, double, egraph->count),
                       .ranks = heap_new(heap, uint32_t, egraph->count)};
    uint32_t *waiting = heap_new(heap, uint32_t, egraph->count), settled = 0;
    for (EId node = 1; node < egraph->count; node++) {
        if (egraph->states[node].is_dead)
            continue;
        for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
            waiting[node] += egraph_args(egraph, node)[i] != 0;
        if (!waiting[node])
            offer(&chooser, node);
    }
    while (chooser.heap.count) {
        EId leader = egraph_find(egraph, pop(&chooser).node);
        if (chooser.ranks[leader])
            continue;
        chooser.ranks[leader] = ++settled;
        for (uint32_t use = egraph->states[leader].first_use; use; use = egraph->uses.items[use].next) {
            EId reader = egraph->uses.items[use].reader;
            if (waiting[reader] && !--waiting[reader])
                offer(&chooser, reader);
        }
    }
    assert(settled == egraph->class_count);
    heap_free(heap, waiting);
    heap_free(heap, chooser.costs);
    heap_free(heap, chooser.ranks);
    vec_free(heap, &chooser.heap);
    return chooser.choice;
}

EId *extract_tree(const Extractor *extractor)
{
    return choose(extractor, false);
}

EId *extract_greedy(const Extractor *extractor)
{
    return choose(extractor, true);
}

void extract_sort(const Extractor *extractor, const EId *choice, IdVec *classes)
{
    enum { UNSEEN, OPEN, DONE };
    const EGraph *egraph = extractor->egraph;
    uint8_t *states = heap_new(egraph->heap, uint8_t, egraph->count);
    IdVec stack = *classes;
    *classes = (IdVec){0};
    states[0] = DONE;
    while (stack.count) {
        EId leader = vec_last(&stack);
        if (states[leader] == OPEN)
            vec_push(egraph->heap, classes, leader);
        if (states[leader] != UNSEEN) {
            states[leader] = DONE;
            stack.count--;
            continue;
        }
        states[leader] = OPEN;
        assert(choice[leader]);
        for (uint32_t i = egraph->nodes[choice[leader]].arity; i-- > 0;) {
            EId operand = egraph_args(egraph, choice[leader])[i];
            assert(states[operand] != OPEN);
            if (states[operand] == UNSEEN)
                vec_push(egraph->heap, &stack, operand);
        }
    }
    vec_free(egraph->heap, &stack);
    heap_free(egraph->heap, states);
}

IdVec extract_needed(const Extractor *extractor, const EId *choice)
{
    IdVec classes = {0};
    for (size_t i = extractor->roots.count; i-- > 0;)
        vec_push(extractor->egraph->heap, &classes, extractor->roots.items[i]);
    extract_sort(extractor, choice, &classes);
    return classes;
}

double extract_shared_cost(const Extractor *extractor, const EId *choice)
{
    IdVec needed = extract_needed(extractor, choice);
    double cost = 0;
    vec_each (leader, &needed)
        cost += extractor->weights[choice[*leader]];
    vec_free(extractor->egraph->heap, &needed);
    return cost;
}
