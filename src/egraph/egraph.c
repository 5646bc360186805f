#include "egraph/egraph.h"

#include "base/hash.h"

enum { FIRST_CAPACITY = 64 };

static void resize(EGraph *egraph, uint32_t capacity)
{
    egraph->nodes = heap_resize(egraph->heap, egraph->nodes, capacity, sizeof(ENode));
    egraph->states = heap_resize(egraph->heap, egraph->states, capacity, sizeof(EState));
    egraph->leaders = heap_resize(egraph->heap, egraph->leaders, capacity, sizeof(EId));
    egraph->capacity = capacity;
}

EGraph *egraph_new(Heap *heap)
{
    EGraph *egraph = heap_new(heap, EGraph, 1);
    *egraph = (EGraph){heap, .count = 1, .mask = FIRST_CAPACITY - 1, .timestamp = 1};
    egraph->slots = heap_new(heap, ESlot, FIRST_CAPACITY);
    resize(egraph, FIRST_CAPACITY);
    egraph->nodes[0] = (ENode){0};
    egraph->states[0] = (EState){.is_dead = true};
    egraph->leaders[0] = 0;
    vec_push(heap, &egraph->heads, (EHead){0});
    vec_push(heap, &egraph->uses, (EUse){0});
    return egraph;
}

uint32_t egraph_add_head(EGraph *egraph, EHead head)
{
    vec_push(egraph->heap, &egraph->heads, head);
    egraph->last_op = MAX(egraph->last_op, head.op);
    return (uint32_t)egraph->heads.count - 1;
}

/* The table, with linear probing */

static inline uint32_t hash_of(uint32_t head, const EId *args, uint32_t arity)
{
    if (arity == 2)
        return (uint32_t)hash_mix(hash_mix(head, (uint64_t)args[0] << 32), args[1]);
    uint64_t hash = hash_mix(head, 0);
    for (uint32_t i = 0; i < arity; i++)
        hash = hash_mix(hash, args[i]);
    return (uint32_t)hash;
}

static inline bool is_same(const EGraph *egraph, EId node, uint32_t head, const EId *args)
{
    const ENode *stored = &egraph->nodes[node];
    if (stored->head != head)
        return false;
    if (stored->arity == 2)
        return stored->args[0] == args[0] && stored->args[1] == args[1];
    const EId *own = egraph_args(egraph, node);
    for (uint32_t i = 0; i < stored->arity; i++)
        if (own[i] != args[i])
            return false;
    return true;
}

/* Where the e-node is, or where it would go. */
static inline ESlot *slot_of(const EGraph *egraph, uint32_t hash, uint32_t head, const EId *args)
{
    for (uint32_t at = hash;; at++) {
        ESlot *slot = &egraph->slots[at & egraph->mask];
        if (!slot->node || (slot->hash == hash && is_same(egraph, slot->node, head, args)))
            return slot;
    }
}

static void grow_table(EGraph *egraph)
{
    ESlot *old = egraph->slots;
    size_t size = (size_t)egraph->mask + 1;
    egraph->slots = heap_new(egraph->heap, ESlot, 2 * size);
    egraph->mask = 2 * egraph->mask + 1;
    for (const ESlot *slot = old; slot < old + size; slot++) {
        if (!slot->node)
            continue;
        uint32_t at = slot->hash;
        while (egraph->slots[at & egraph->mask].node)
            at++;
        egraph->slots[at & egraph->mask] = *slot;
    }
    heap_free(egraph->heap, old);
}

static void remove_from_table(EGraph *egraph, EId node, uint32_t hash)
{
    ESlot *slots = egraph->slots;
    uint32_t mask = egraph->mask, hole = hash & mask;
    while (slots[hole].node != node)
        hole = (hole + 1) & mask;
    for (uint32_t at = (hole + 1) & mask; slots[at].node; at = (at + 1) & mask) {
        if (((at - slots[at].hash) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole] = (ESlot){0};
}

EId egraph_lookup(const EGraph *egraph, uint32_t head, const EId *args)
{
    return slot_of(egraph, hash_of(head, args, egraph->heads.items[head].arity), head, args)->node;
}

/* Adding */

static EId new_node(EGraph *egraph, uint32_t head, const EId *args, EId into)
{
    if (egraph->count == egraph->capacity) {
        if (egraph->capacity > UINT32_MAX / 8)
            heap_exhausted(egraph->heap);
        resize(egraph, 2 * egraph->capacity);
    }
    uint32_t arity = egraph->heads.items[head].arity;
    if (egraph->uses.count + arity > UINT32_MAX)
        heap_exhausted(egraph->heap);
    EId node = egraph->count++;
    egraph->nodes[node] = (ENode){.head = head, .arity = arity};
    egraph->states[node] = (EState){.changed = egraph->timestamp};
    egraph->leaders[node] = into ? into : node;
    egraph->states[egraph->leaders[node]].weight++;
    if (into) {
        egraph->states[node].next_member = egraph->states[into].next_member;
        egraph->states[into].next_member = node;
    }
    vec_push(egraph->heap, &egraph->news, node);
    if (arity > INLINE_ARGS) {
        egraph->nodes[node].args[0] = (uint32_t)egraph->spill.count;
        vec_reserve(egraph->heap, &egraph->spill, egraph->spill.count + arity);
        egraph->spill.count += arity;
    }
    EId *own = egraph_args(egraph, node);
    for (uint32_t i = 0; i < arity; i++) {
        assert(egraph->leaders[args[i]] == args[i]);
        own[i] = args[i];
        EState *read = &egraph->states[args[i]];
        vec_push(egraph->heap, &egraph->uses, (EUse){node, read->first_use});
        read->first_use = (uint32_t)egraph->uses.count - 1;
        read->weight++;
    }
    egraph->node_count++;
    egraph->operand_count += arity;
    egraph->class_count += !into;
    if (egraph->proofs)
        egraph->note_node(egraph->proofs, node);
    return node;
}

EId egraph_add_to(EGraph *egraph, uint32_t head, const EId *args, EId into)
{
    uint32_t hash = hash_of(head, args, egraph->heads.items[head].arity);
    ESlot *slot = slot_of(egraph, hash, head, args);
    if (slot->node)
        return slot->node;
    EId node = new_node(egraph, head, args, into);
    *slot = (ESlot){hash, node};
    if (egraph->node_count > egraph->mask / 2)
        grow_table(egraph);
    return node;
}

EId egraph_add(EGraph *egraph, uint32_t head, const EId *args)
{
    return egraph_add_to(egraph, head, args, 0);
}

/* Merging */

static void move_uses(EGraph *egraph, EState *from, EState *to)
{
    for (uint32_t next, at = from->first_use; at; at = next) {
        EUse *use = &egraph->uses.items[at];
        EState *reader = &egraph->states[use->reader];
        next = use->next;
        if (reader->is_dead)
            continue;
        if (!reader->is_pending)
            vec_push(egraph->heap, &egraph->pending, use->reader);
        reader->is_pending = true;
        use->next = to->first_use;
        to->first_use = at;
    }
    from->first_use = 0;
}

/* The e-node has got this timestamp. Those that had one of this round are listed already. */
static void note_news(EGraph *egraph, EId node, uint32_t *timestamp)
{
    const EState *state = &egraph->states[node];
    if (state->changed != egraph->timestamp && state->moved != egraph->timestamp)
        vec_push(egraph->heap, &egraph->news, node);
    *timestamp = egraph->timestamp;
}

static void move_members(EGraph *egraph, EId from, EId to)
{
    for (EId next, node = from; node; node = next) {
        EState *state = &egraph->states[node];
        next = state->next_member;
        if (state->is_dead)
            continue;
        note_news(egraph, node, &state->moved);
        egraph->leaders[node] = to;
        state->next_member = egraph->states[to].next_member;
        egraph->states[to].next_member = node;
    }
}

void egraph_touch(EGraph *egraph, EId id)
{
    id = egraph_find(egraph, id);
    if (egraph->states[id].touched != egraph->timestamp)
        vec_push(egraph->heap, &egraph->touched, id);
    egraph->states[id].touched = egraph->timestamp;
    egraph->has_touched = true;
}

bool egraph_merge(EGraph *egraph, EId a, EId b)
{
    EId kept = egraph_find(egraph, a), gone = egraph_find(egraph, b);
    if (kept == gone)
        return false;
    assert(kept && gone);
    if (egraph->states[kept].weight < egraph->states[gone].weight) {
        EId lighter = kept;
        kept = gone;
        gone = lighter;
    }
    EState *to = &egraph->states[kept], *from = &egraph->states[gone];
    if (to->data || from->data)
        to->data = egraph->merge_data(egraph->context, kept, gone);
    egraph->leaders[gone] = kept;
    to->weight += from->weight;
    to->touched = MAX(to->touched, from->touched);
    move_uses(egraph, from, to);
    move_members(egraph, gone, kept);
    egraph->class_count--;
    return true;
}

static void repair(EGraph *egraph, EId node)
{
    ENode stored = egraph->nodes[node];
    EId *args = egraph_args(egraph, node);
    egraph->states[node].is_pending = false;
    remove_from_table(egraph, node, hash_of(stored.head, args, stored.arity));
    for (uint32_t i = 0; i < stored.arity; i++)
        args[i] = egraph_find(egraph, args[i]);
    uint32_t hash = hash_of(stored.head, args, stored.arity);
    ESlot *slot = slot_of(egraph, hash, stored.head, args);
    if (!slot->node) {
        *slot = (ESlot){hash, node};
        note_news(egraph, node, &egraph->states[node].changed);
        return;
    }
    egraph->states[node].is_dead = true;
    egraph->node_count--;
    egraph->operand_count -= stored.arity;
    if (egraph->proofs)
        egraph->note_congruence(egraph->proofs, node, slot->node);
    egraph_merge(egraph, slot->node, node);
}

/* First in, first out: so a wide e-node is repaired once for all that a wave of merges has done to it. */
void egraph_rebuild(EGraph *egraph)
{
    for (size_t next = 0; next < egraph->pending.count; next++)
        repair(egraph, egraph->pending.items[next]);
    egraph->pending.count = 0;
}

EId egraph_survivor(EGraph *egraph, EId node)
{
    assert(!egraph->pending.count);
    if (!egraph->states[node].is_dead)
        return node;
    egraph->scratch.count = 0;
    for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
        vec_push(egraph->heap, &egraph->scratch, egraph_find(egraph, egraph_args(egraph, node)[i]));
    return egraph_lookup(egraph, egraph->nodes[node].head, egraph->scratch.items);
}
