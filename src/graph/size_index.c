/* Each size has a ring of entries in the graph's order. A value that changes gets new entries, and a walk drops the
 * stale ones that it meets. Changes come in the order of a sweep, so a new entry is placed from the last one. */
#include "graph/size_index.h"

#include "base/hash.h"
#include "graph/ports.h"
#include "graph/uses.h"

/* Of the values that have the rarest size. It keeps a pass linear where many have each size, but none has all. */
enum { MAX_CANDIDATES = 2048 };

typedef struct Entry {
    uint32_t previous, next;
    NodeId value;
    uint32_t serial, version;
} Entry;

typedef struct Ring {
    uint32_t head; /* an entry without a value */
    uint32_t last_placed, count;
} Ring;

typedef struct SizeIndex {
    Vec(Entry) entries;
    Vec(Ring) rings;
    IntMap ring_of;  /* to places in `rings`, counted from 1 */
    IntMap versions; /* from a value's serial to the version of its entries that are not stale */
} SizeIndex;

typedef struct Sizes {
    const Dim *items;
    uint32_t count;
} Sizes;

static Sizes sizes_of(const Graph *graph, NodeId value)
{
    const Type *type = graph->infos[value].type;
    if (graph_op(graph, value) == OP_INPUT && type_rank(type) != RANK_UNKNOWN)
        return (Sizes){type->dims, (uint32_t)type->rank};
    if (graph_op(graph, value) >= OP_FIRST && type && type->contents && type->dtype == DTYPE_I64 && type->rank <= 1)
        return (Sizes){type->contents, (uint32_t)type_count(type)};
    return (Sizes){0};
}

static uint64_t key_of(RegionId region, SizeSource source, const Dim *sizes, uint32_t count)
{
    return hash_mix(hash_mix(region, source), hash_bytes(sizes, count * sizeof *sizes)) >> 1;
}

/* Inputs share one position, and get their serials in order. */
static bool precedes(const Graph *graph, NodeId a, NodeId b)
{
    if (graph_position(graph, a) != graph_position(graph, b))
        return graph_position(graph, a) < graph_position(graph, b);
    return graph_op(graph, a) == OP_INPUT && graph->links[a].serial < graph->links[b].serial;
}

static bool is_stale(const Graph *graph, const Entry *entry)
{
    return entry->value && (graph->links[entry->value].serial != entry->serial ||
                            intmap_get(&graph->size_index->versions, entry->serial) != entry->version);
}

static void drop(SizeIndex *index, Ring *ring, uint32_t at)
{
    Entry *entries = index->entries.items, gone = entries[at];
    entries[gone.previous].next = gone.next;
    entries[gone.next].previous = gone.previous;
    ring->count--;
    if (ring->last_placed == at)
        ring->last_placed = gone.previous;
}

/* The first entry after `at` that is not stale; the head at the end. */
static uint32_t next_entry(Graph *graph, Ring *ring, uint32_t at)
{
    const Entry *entries = graph->size_index->entries.items;
    while (is_stale(graph, &entries[entries[at].next]))
        drop(graph->size_index, ring, entries[at].next);
    return entries[at].next;
}

/* The entry after which the value belongs. */
static uint32_t find_place(Graph *graph, Ring *ring, NodeId value)
{
    const Entry *entries = graph->size_index->entries.items;
    uint32_t at = ring->last_placed;
    for (; at != ring->head; at = entries[at].previous) {
        if (is_stale(graph, &entries[at]))
            drop(graph->size_index, ring, at);
        else if (!precedes(graph, value, entries[at].value))
            break;
    }
    for (uint32_t next; (next = next_entry(graph, ring, at)) != ring->head; at = next)
        if (precedes(graph, value, entries[next].value))
            break;
    return at;
}

static Ring *ring_for(Graph *graph, uint64_t key)
{
    SizeIndex *index = graph->size_index;
    uint32_t *place = intmap_at(graph->heap, &index->ring_of, key);
    if (!*place) {
        uint32_t head = (uint32_t)index->entries.count;
        vec_push(graph->heap, &index->entries, (Entry){.previous = head, .next = head});
        vec_push(graph->heap, &index->rings, (Ring){.head = head, .last_placed = head});
        *place = (uint32_t)index->rings.count;
    }
    return &index->rings.items[*place - 1];
}

static void add(Graph *graph, uint64_t key, Entry entry)
{
    SizeIndex *index = graph->size_index;
    Ring *ring = ring_for(graph, key);
    entry.previous = find_place(graph, ring, entry.value);
    if (index->entries.items[entry.previous].value == entry.value)
        return;
    entry.next = index->entries.items[entry.previous].next;
    ring->last_placed = (uint32_t)index->entries.count;
    ring->count++;
    index->entries.items[entry.previous].next = index->entries.items[entry.next].previous = ring->last_placed;
    vec_push(graph->heap, &index->entries, entry);
}

void size_index_note(Graph *graph, NodeId value)
{
    Sizes sizes = sizes_of(graph, value);
    if (!sizes.count || !graph_has(graph, value, NODE_ATTACHED))
        return;
    Entry entry = {.value = value, .serial = graph->links[value].serial};
    entry.version = ++*intmap_at(graph->heap, &graph->size_index->versions, entry.serial);
    RegionId region = graph->infos[value].region;
    SizeSource source = graph_op(graph, value) == OP_INPUT ? SIZES_IN_SHAPE : SIZES_IN_ELEMENTS;
    for (uint32_t i = 0; i < sizes.count; i++)
        add(graph, key_of(region, source, &sizes.items[i], 1), entry);
    if (source == SIZES_IN_SHAPE)
        add(graph, key_of(region, SIZES_AS_SHAPE, sizes.items, sizes.count), entry);
}

static void build(Graph *graph)
{
    graph->size_index = heap_new(graph->heap, SizeIndex, 1);
    for (RegionId region = 0; region < graph->regions.count; region++) {
        vec_each (input, &graph_region(graph, region)->inputs)
            size_index_note(graph, *input);
        graph_each_node (node, graph, region)
            size_index_note(graph, node);
    }
}

void size_index_free(Graph *graph)
{
    SizeIndex *index = graph->size_index;
    if (!index)
        return;
    vec_free(graph->heap, &index->entries);
    vec_free(graph->heap, &index->rings);
    intmap_free(graph->heap, &index->ring_of);
    intmap_free(graph->heap, &index->versions);
    heap_free(graph->heap, index);
    graph->size_index = NULL;
}

static bool has_size(Sizes sizes, Dim size)
{
    for (uint32_t i = 0; i < sizes.count; i++)
        if (dim_same(sizes.items[i], size))
            return true;
    return false;
}

/* A weight that stands among the inputs for a while does not count. */
static bool is_source(const Graph *graph, SizeSource source, NodeId value, Sizes wanted)
{
    Sizes sizes = sizes_of(graph, value);
    if (source == SIZES_AS_SHAPE && sizes.count != wanted.count)
        return false;
    for (uint32_t i = 0; i < wanted.count; i++) {
        if (source == SIZES_AS_SHAPE && !dim_same(sizes.items[i], wanted.items[i]))
            return false;
        if (source != SIZES_AS_SHAPE && !has_size(sizes, wanted.items[i]))
            return false;
    }
    return source == SIZES_IN_ELEMENTS || !ports_is_thawed(graph, value);
}

/* NULL if no value has one of the sizes. */
static Ring *shortest_ring(const SizeIndex *index, RegionId region, SizeSource source, Sizes wanted)
{
    uint32_t width = source == SIZES_AS_SHAPE ? wanted.count : 1;
    Ring *shortest = NULL;
    for (uint32_t i = 0; i < wanted.count; i += width) {
        uint32_t place = intmap_get(&index->ring_of, key_of(region, source, wanted.items + i, width));
        if (!place)
            return NULL;
        if (!shortest || index->rings.items[place - 1].count < shortest->count)
            shortest = &index->rings.items[place - 1];
    }
    return shortest;
}

NodeId size_index_find(Graph *graph, SizeSource source, NodeId value, const Dim *sizes, uint32_t count)
{
    assert(count > 0 && graph->links);
    if (!graph->size_index)
        build(graph);
    Sizes wanted = {sizes, count};
    Ring *ring = shortest_ring(graph->size_index, graph->infos[value].region, source, wanted);
    if (!ring)
        return NO_NODE;
    for (uint32_t at = ring->head, seen = 0; seen < MAX_CANDIDATES; seen++) {
        at = next_entry(graph, ring, at);
        NodeId candidate = graph->size_index->entries.items[at].value;
        if (!candidate || (source == SIZES_IN_ELEMENTS && !precedes(graph, candidate, value)))
            break;
        if (is_source(graph, source, candidate, wanted))
            return candidate;
    }
    return NO_NODE;
}
