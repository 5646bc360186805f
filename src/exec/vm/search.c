/* The search for a rule's further roots, among the readers of a value that they share.
 *
 * Each reader is also tried as the first root, so searching afresh would cost the square of their number. A long list
 * of readers is therefore cached for the sweep, and a search with the same variables starts where the last one first
 * found something. What that overlooks, after a rewrite, the confirming sweep finds. */
#include "base/hash.h"
#include "exec/vm/vm.h"
#include "lang/builtin/lookups.h"

enum { MIN_CACHED_READERS = 65 };

/* Of a search that lists the readers afresh, or else finds nothing. */
#define WHOLE UINT32_MAX

typedef struct ReaderList {
    Val *members; /* each has its index as its `count` */
    uint32_t *serials;
    uint32_t count;
} ReaderList;

typedef struct Search {
    uint32_t list;  /* or WHOLE */
    uint32_t start; /* no member before this fits the pattern */
    uint32_t current;
    bool is_final; /* whichever sibling is the first root, the try has the same outcome */
} Search;

struct ReaderCache {
    Arena arena;
    Vec(ReaderList) lists;
    Vec(Search) searches;
    IntMap list_index, search_index; /* to places in those, counted from 1 */
};

static void add_neighbour(Graph *graph, IdVec *found, NodeId node)
{
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        if (!graph_has(graph, value, NODE_MARKED))
            vec_push(graph->heap, found, value);
        graph->nodes[value].flags |= NODE_MARKED;
    }
}

static Val neighbours(Matcher *matcher, NodeId shared, uint32_t depth)
{
    Graph *graph = matcher->graph;
    IdVec *found = &graph->walk;
    size_t base = found->count;
    add_neighbour(graph, found, graph_producer(graph, shared));
    for (size_t next = base; depth && next < found->count; depth--)
        for (size_t end = found->count; next < end; next++)
            graph_each_use (use, graph, found->items[next])
                if (graph_op(graph, graph_user(graph, use)) >= OP_FIRST &&
                    graph_has(graph, graph_user(graph, use), NODE_ATTACHED))
                    add_neighbour(graph, found, graph_user(graph, use));
    size_t count = found->count - base;
    graph_sort_values(graph, found->items + base, count);
    Val *items = arena_new(&matcher->scratch, Val, count);
    matcher->call.work += count;
    for (size_t i = 0; i < count; i++) {
        items[i] = val_node(found->items[base + i]);
        graph->nodes[items[i].id].flags &= (uint8_t)~NODE_MARKED;
    }
    found->count = base;
    return val_list(items, count);
}

/* Values with one hash are taken to be equal. A value that has no such hash is like no other. */
static uint64_t hash_value(Matcher *matcher, Val value)
{
    Tensor *tensor = call_tensor(&matcher->call, value);
    uint64_t hash = hash_mix(1, tensor ? VAL_TENSOR : value.kind);
    if (tensor && tensor->count < MIN_CACHED_READERS)
        return hash_mix(hash, tensor_hash(tensor));
    switch (value.kind) {
    case VAL_NONE: return hash;
    case VAL_BOOL:
    case VAL_INT:
    case VAL_UINT:
    case VAL_FLOAT:
    case VAL_DTYPE:
    case VAL_DIM: return hash_mix(hash, (uint64_t)value.integer);
    case VAL_OP: return hash_mix(hash, value.id);
    case VAL_NODE: return hash_mix(hash, matcher->graph->links[value.id].serial);
    case VAL_STRING: return hash_mix(hash, hash_bytes(value.text, value.count));
    case VAL_LIST:
        for (uint32_t i = 0; i < value.count; i++)
            hash = hash_mix(hash, hash_value(matcher, value.items[i]));
        return hash;
    case VAL_ATTRS:
        for (const Attr *attr = value.attrs; attr < value.attrs + value.count; attr++)
            hash = hash_mix(hash_mix(hash, hash_value(matcher, val_string(str_of(attr->name)))),
                            hash_value(matcher, attr->value));
        return hash;
    default: return hash_mix(hash, matcher->graph->links[vm_attempt(matcher)->self].serial);
    }
}

static uint64_t search_key(Matcher *matcher, const uint32_t *at, const Val *registers, uint64_t list_key)
{
    Val variables = matcher->compiled->constants.items[at[4]];
    uint64_t hash = hash_mix(hash_mix(1, (uint64_t)(at - matcher->compiled->code.items)), list_key);
    for (uint32_t i = 0; i < variables.count; i++)
        hash = hash_mix(hash, hash_value(matcher, registers[variables.items[i].integer]));
    return hash >> 1;
}

static uint32_t add_list(Matcher *matcher, uint64_t key, Val readers)
{
    if (!matcher->reader_cache) {
        matcher->reader_cache = heap_new(matcher->heap, ReaderCache, 1);
        matcher->reader_cache->arena.heap = matcher->heap;
    }
    ReaderCache *cache = matcher->reader_cache;
    ReaderList list = {arena_new(&cache->arena, Val, readers.count), arena_new(&cache->arena, uint32_t, readers.count),
                       readers.count};
    for (uint32_t i = 0; i < readers.count; i++) {
        list.members[i] = (Val){VAL_NODE, i, .id = readers.items[i].id};
        list.serials[i] = matcher->graph->links[readers.items[i].id].serial;
    }
    vec_push(matcher->heap, &cache->lists, list);
    return *intmap_at(matcher->heap, &cache->list_index, key) = (uint32_t)cache->lists.count;
}

static uint32_t find_search(Matcher *matcher, uint64_t key, Search fresh)
{
    ReaderCache *cache = matcher->reader_cache;
    uint32_t *place = intmap_at(matcher->heap, &cache->search_index, key);
    if (!*place) {
        vec_push(matcher->heap, &cache->searches, fresh);
        *place = (uint32_t)cache->searches.count;
    }
    return *place - 1;
}

/* Siblings are all that there are now, so they never come from an old list. */
static Val search_list(Matcher *matcher, Search *search, NodeId shared, uint32_t depth)
{
    uint32_t start = search->start;
    search->start = UINT32_MAX;
    if (start == UINT32_MAX)
        return val_list(NULL, 0);
    if (search->list == WHOLE)
        return neighbours(matcher, shared, depth);
    const ReaderList *list = &matcher->reader_cache->lists.items[search->list];
    return val_list(list->members + start, list->count - start);
}

/* A constant is no choice, since equal ones need not be one node. */
static Val with_fewer_readers(const Graph *graph, Val anchor, Val other)
{
    if (anchor.kind != VAL_NODE || other.kind != VAL_NODE || graph_constant(graph, other.id))
        return anchor;
    uint32_t readers = graph_use_count(graph, anchor.id);
    return readers >= MIN_CACHED_READERS && graph_use_count(graph, other.id) < readers ? other : anchor;
}

void vm_search(Matcher *matcher, const uint32_t *at, Val *registers)
{
    Val shared = with_fewer_readers(matcher->graph, registers[at[2]], registers[at[6]]), *readers = &registers[at[1]];
    readers[0] = val_list(NULL, 0);
    readers[1] = NONE;
    if (shared.kind == VAL_LIST && shared.count)
        shared = shared.items[0];
    if (shared.kind != VAL_NODE)
        return;
    const Attempt *attempt = vm_attempt(matcher);
    uint64_t key = (uint64_t)at[3] << 32 | matcher->graph->links[shared.id].serial;
    uint32_t list =
        attempt->in_sweep && matcher->reader_cache ? intmap_get(&matcher->reader_cache->list_index, key) : 0;
    if (!list) {
        readers[0] = neighbours(matcher, shared.id, at[3]);
        if (readers[0].count < MIN_CACHED_READERS || !attempt->in_sweep)
            return;
        list = add_list(matcher, key, readers[0]);
    }
    Search fresh = {at[5] == SEARCH_ONE ? list - 1 : WHOLE,
                    .is_final = at[5] == SEARCH_OWN_SIBLINGS &&
                                !(matcher->compiled->rules[attempt->rule->def.index].reads & READS_SELF)};
    uint32_t search = find_search(matcher, search_key(matcher, at, registers, key), fresh);
    readers[0] = search_list(matcher, &matcher->reader_cache->searches.items[search], shared.id, at[3]);
    readers[1] = val_int(search);
}

static bool is_distinct(Val value, Val others)
{
    for (uint32_t i = 0; i < others.count; i++)
        if (others.items[i].id == value.id)
            return false;
    return true;
}

/* In a cached list even a root that is taken meets the pattern, since it may be free in the next try. */
bool vm_search_admits(Matcher *matcher, Val *reader, Val taken, Val which)
{
    if (which.kind == VAL_NONE)
        return is_distinct(*reader, taken);
    Search *search = &matcher->reader_cache->searches.items[which.integer];
    search->current = reader->count;
    *reader = val_node(reader->id);
    return search->list == WHOLE || matcher->reader_cache->lists.items[search->list].serials[search->current] ==
                                        matcher->graph->links[reader->id].serial;
}

bool vm_search_found(Matcher *matcher, Val reader, Val taken, Val which)
{
    if (which.kind == VAL_NONE)
        return true;
    Search *search = &matcher->reader_cache->searches.items[which.integer];
    if (!search->is_final)
        search->start = MIN(search->start, search->current);
    return is_distinct(reader, taken);
}

void matcher_start_sweep(Matcher *matcher)
{
    lookups_forget(matcher->heap, matcher->call.offsets);
    ReaderCache *cache = matcher->reader_cache;
    if (!cache)
        return;
    arena_free(&cache->arena);
    vec_free(matcher->heap, &cache->lists);
    vec_free(matcher->heap, &cache->searches);
    intmap_free(matcher->heap, &cache->list_index);
    intmap_free(matcher->heap, &cache->search_index);
    heap_free(matcher->heap, cache);
    matcher->reader_cache = NULL;
}
