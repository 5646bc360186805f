/* Local search. Each class counts its readers, so trying another e-node costs only what comes and goes with it. */
#include "egraph/extract.h"

enum { BASE_FUEL = 1 << 20, FUEL_PER_NODE = 32 };

typedef struct Improver {
    const Extractor *extractor;
    const EGraph *egraph;
    EId *choice;
    uint32_t *readers;
    uint32_t *levels; /* that of a class is above those of its chosen operands */
    uint32_t *marks, mark;
    IdVec stack;
    int64_t fuel;
} Improver;

static void push_operands(Improver *improver, EId node)
{
    const EGraph *egraph = improver->egraph;
    improver->fuel -= egraph->nodes[node].arity + 1;
    for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
        if (egraph_args(egraph, node)[i])
            vec_push(egraph->heap, &improver->stack, egraph_args(egraph, node)[i]);
}

/* Adds or takes away one reader of each operand. Returns the weight of the e-node, and of all that comes or goes. */
static double count_reader(Improver *improver, EId node, bool adds)
{
    double weight = improver->extractor->weights[node];
    for (push_operands(improver, node); improver->stack.count;) {
        EId leader = vec_pop(&improver->stack);
        if (adds ? improver->readers[leader]++ : --improver->readers[leader])
            continue;
        weight += improver->extractor->weights[improver->choice[leader]];
        push_operands(improver, improver->choice[leader]);
    }
    return weight;
}

static bool makes_cycle(Improver *improver, EId node, EId leader)
{
    improver->mark++;
    for (push_operands(improver, node); improver->stack.count;) {
        EId next = vec_pop(&improver->stack);
        if (next == leader) {
            improver->stack.count = 0;
            return true;
        }
        if (improver->levels[next] > improver->levels[leader] && improver->marks[next] != improver->mark)
            push_operands(improver, improver->choice[next]);
        improver->marks[next] = improver->mark;
    }
    return false;
}

/* Says whether it has risen. */
static bool lift(Improver *improver, EId leader)
{
    const EGraph *egraph = improver->egraph;
    uint32_t old = improver->levels[leader];
    EId node = improver->choice[leader];
    for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
        improver->levels[leader] = MAX(improver->levels[leader], improver->levels[egraph_args(egraph, node)[i]] + 1);
    return improver->levels[leader] > old;
}

/* If the fuel runs out here, the levels are not used again. */
static void lift_readers(Improver *improver, EId start)
{
    const EGraph *egraph = improver->egraph;
    vec_push(egraph->heap, &improver->stack, start);
    for (size_t next = 0; next < improver->stack.count && improver->fuel > 0; next++) {
        EId leader = improver->stack.items[next];
        for (uint32_t use = egraph->states[leader].first_use; use; use = egraph->uses.items[use].next) {
            EId reader = egraph->uses.items[use].reader, above = egraph_find(egraph, reader);
            improver->fuel--;
            if (improver->choice[above] != reader || improver->levels[above] > improver->levels[leader])
                continue;
            improver->levels[above] = improver->levels[leader] + 1;
            vec_push(egraph->heap, &improver->stack, above);
        }
    }
    improver->stack.count = 0;
}

static bool try_node(Improver *improver, EId leader, EId node)
{
    EId old = improver->choice[leader];
    if (node == old || improver->fuel <= 0 || makes_cycle(improver, node, leader))
        return false;
    double added = count_reader(improver, node, true), saved = count_reader(improver, old, false);
    if (!extract_is_cheaper(added, saved)) {
        count_reader(improver, old, true);
        count_reader(improver, node, false);
        return false;
    }
    improver->choice[leader] = node;
    if (lift(improver, leader))
        lift_readers(improver, leader);
    return true;
}

void extract_improve(const Extractor *extractor, EId *choice)
{
    const EGraph *egraph = extractor->egraph;
    Heap *heap = egraph->heap;
    Improver improver = {extractor,
                         egraph,
                         choice,
                         heap_new(heap, uint32_t, egraph->count),
                         heap_new(heap, uint32_t, egraph->count),
                         .marks = heap_new(heap, uint32_t, egraph->count)};
    IdVec classes = {0};
    for (EId id = egraph->count; --id > 0;)
        if (choice[id])
            vec_push(heap, &classes, id);
    extract_sort(extractor, choice, &classes);
    vec_each (leader, &classes)
        lift(&improver, *leader);
    vec_each (root, &extractor->roots)
        if (*root && !improver.readers[*root]++)
            count_reader(&improver, choice[*root], true);
    improver.fuel = BASE_FUEL + FUEL_PER_NODE * (int64_t)egraph->node_count;
    for (bool has_improved = true; has_improved && improver.fuel > 0;) {
        has_improved = false;
        improver.fuel -= (int64_t)classes.count;
        vec_each (leader, &classes) {
            if (!improver.readers[*leader])
                continue;
            eindex_each (entry, extractor->index, *leader)
                has_improved |= try_node(&improver, *leader, entry->node);
        }
    }
    vec_free(heap, &classes);
    vec_free(heap, &improver.stack);
    heap_free(heap, improver.readers);
    heap_free(heap, improver.levels);
    heap_free(heap, improver.marks);
}
