#include "egraph/index.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"

/* Looking at an e-node near a change costs about as much as indexing this many in order. */
enum { UPDATE_WEIGHT = 8 };

static uint32_t op_of(const EGraph *egraph, EId node)
{
    return egraph->heads.items[egraph->nodes[node].head].op;
}

static EEntry entry_of(EIndex *index, const EGraph *egraph, EId node)
{
    const EState *state = &egraph->states[node];
    const ENode *stored = &egraph->nodes[node];
    EId leader = egraph_find(egraph, node);
    EEntry entry = {
        node, leader, stored->head, op_of(egraph, node), state->changed, 0, {stored->args[0], stored->args[1]}};
    const EId *args = egraph_args(egraph, node);
    if (egraph->has_touched) {
        entry.changed = MAX(entry.changed, egraph->states[leader].touched);
        for (uint32_t i = 0; i < stored->arity; i++)
            entry.changed = MAX(entry.changed, egraph->states[args[i]].touched);
    }
    entry.timestamp = MAX(entry.changed, state->moved);
    if (stored->arity > INLINE_ARGS) {
        entry.args[0] = (uint32_t)index->spill.count;
        for (uint32_t i = 0; i < stored->arity; i++)
            vec_push(egraph->heap, &index->spill, args[i]);
    }
    return entry;
}

static void start(EIndex *index, EGraph *egraph)
{
    assert(!egraph->pending.count);
    vec_reserve(egraph->heap, &index->ranges, egraph->count);
    index->ranges.items[0] = (ERange){0};
    index->entries.count = index->spill.count = 0;
}

/* A counting sort into `roots`, which then holds e-nodes. NULL stands for all ids. */
static void sort_by_op(EIndex *index, const EGraph *egraph, const EId *nodes, uint32_t count)
{
    size_t size = index->op_starts.count = (size_t)egraph->last_op + 3;
    vec_reserve(egraph->heap, &index->op_starts, size);
    uint32_t *starts = memset(index->op_starts.items, 0, size * sizeof *starts);
    for (uint32_t i = 0; i < count; i++)
        if (!egraph->states[nodes ? nodes[i] : i].is_dead)
            starts[op_of(egraph, nodes ? nodes[i] : i) + 2]++;
    for (size_t i = 1; i < size; i++)
        starts[i] += starts[i - 1];
    index->roots.count = starts[size - 1];
    vec_reserve(egraph->heap, &index->roots, index->roots.count + 1);
    for (uint32_t i = 0; i < count; i++) {
        EId node = nodes ? nodes[i] : i;
        if (!egraph->states[node].is_dead)
            index->roots.items[starts[op_of(egraph, node) + 1]++] = node;
    }
}

void eindex_build(EIndex *index, EGraph *egraph)
{
    start(index, egraph);
    egraph->news.count = egraph->touched.count = 0;
    sort_by_op(index, egraph, NULL, egraph->count);
    ERange *ranges = memset(index->ranges.items, 0, egraph->count * sizeof *ranges);
    vec_each (node, &index->roots)
        ranges[egraph_find(egraph, *node)].end++;
    for (uint32_t id = 0, first = 0; id < egraph->count; id++) {
        ranges[id].first = first;
        first += ranges[id].end;
        ranges[id].end = ranges[id].first;
    }
    vec_reserve(egraph->heap, &index->entries, index->roots.count + 1);
    vec_each (root, &index->roots) {
        EEntry entry = entry_of(index, egraph, *root);
        ERange *range = &ranges[entry.leader];
        *root = range->end++;
        index->entries.items[*root] = entry;
        range->newest = MAX(range->newest, entry.timestamp);
    }
}

/* Updating */

typedef struct Update {
    EIndex *index;
    EGraph *egraph;
    int64_t fuel;
    IdVec roots;
    IntMap seen; /* for an id, the SEEN_ flags */
} Update;

enum { SEEN_ROOT = 1, SEEN_READERS = 2, SEEN_MEMBERS = 4, SEEN_RANGE = 8 };

static bool is_unseen(Update *update, EId id, uint32_t flag)
{
    uint32_t *flags = intmap_at(update->egraph->heap, &update->seen, id), old = *flags;
    *flags |= flag;
    return !(old & flag);
}

static void add_root(Update *update, EId node)
{
    update->fuel--;
    if (!update->egraph->states[node].is_dead && is_unseen(update, node, SEEN_ROOT))
        vec_push(update->egraph->heap, &update->roots, node);
}

static void add_readers(Update *update, EId leader)
{
    const EGraph *egraph = update->egraph;
    if (!is_unseen(update, leader, SEEN_READERS))
        return;
    for (uint32_t use = egraph->states[leader].first_use; use && update->fuel > 0; use = egraph->uses.items[use].next)
        add_root(update, egraph->uses.items[use].reader);
}

static void add_touched(Update *update, EId leader)
{
    if (!is_unseen(update, leader, SEEN_MEMBERS))
        return;
    for (EId node = leader; node && update->fuel > 0; node = update->egraph->states[node].next_member)
        add_root(update, node);
    add_readers(update, leader);
}

static void find_roots(Update *update, uint32_t height)
{
    const EGraph *egraph = update->egraph;
    vec_each (node, &egraph->news)
        add_root(update, *node);
    vec_each (id, &egraph->touched)
        add_touched(update, egraph_find(egraph, *id));
    for (size_t next = 0; height > 0; height--)
        for (size_t end = update->roots.count; next < end && update->fuel > 0; next++)
            add_readers(update, egraph_find(egraph, update->roots.items[next]));
}

static int compare_ids(const void *left, const void *right)
{
    EId a = *(const EId *)left, b = *(const EId *)right;
    return (a > b) - (a < b);
}

static int compare_entries(const void *left, const void *right)
{
    const EEntry *a = left, *b = right;
    return a->op == b->op ? compare_ids(&a->node, &b->node) : compare_ids(&a->op, &b->op);
}

static void add_range(Update *update, EId leader)
{
    EIndex *index = update->index;
    const EGraph *egraph = update->egraph;
    if (!leader || !is_unseen(update, leader, SEEN_RANGE))
        return;
    ERange range = {.first = (uint32_t)index->entries.count};
    for (EId node = leader; node && update->fuel-- > 0; node = egraph->states[node].next_member) {
        if (egraph->states[node].is_dead)
            continue;
        EEntry entry = entry_of(index, egraph, node);
        vec_push(egraph->heap, &index->entries, entry);
        range.newest = MAX(range.newest, entry.timestamp);
    }
    range.end = (uint32_t)index->entries.count;
    qsort(index->entries.items + range.first, range.end - range.first, sizeof(EEntry), compare_entries);
    index->ranges.items[leader] = range;
}

static void add_entries(Update *update, uint32_t height)
{
    EIndex *index = update->index;
    const EGraph *egraph = update->egraph;
    if (update->roots.count)
        qsort(update->roots.items, update->roots.count, sizeof(EId), compare_ids);
    sort_by_op(index, egraph, update->roots.items, (uint32_t)update->roots.count);
    vec_each (root, &index->roots) {
        EEntry entry = entry_of(index, egraph, *root);
        *root = (uint32_t)index->entries.count;
        vec_push(egraph->heap, &index->entries, entry);
    }
    for (size_t next = 0; height > 0; height--) {
        for (size_t end = index->entries.count; next < end && update->fuel > 0; next++) {
            EId node = index->entries.items[next].node;
            for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
                add_range(update, egraph_args(egraph, node)[i]);
        }
    }
}

void eindex_update(EIndex *index, EGraph *egraph, uint32_t height)
{
    Update update = {index, egraph, .fuel = egraph->count / UPDATE_WEIGHT};
    start(index, egraph);
    if ((int64_t)egraph->news.count < update.fuel)
        find_roots(&update, height);
    else
        update.fuel = 0;
    if (update.fuel > 0)
        add_entries(&update, height);
    if (update.fuel <= 0)
        eindex_build(index, egraph);
    egraph->news.count = egraph->touched.count = 0;
    vec_free(egraph->heap, &update.roots);
    intmap_free(egraph->heap, &update.seen);
}
