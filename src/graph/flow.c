/* The algorithm of Lengauer and Tarjan, with path compression. A vertex is a block's number in the order in which a
 * depth-first search finds them, from 1. */
#include "graph/flow.h"

#include <assert.h>

typedef struct Vertex {
    uint32_t block, parent, next_edge;
    uint32_t semi, dominator;
    uint32_t ancestor, best; /* the forest of finished vertices */
    uint32_t bucket, next_in_bucket;
    uint32_t first_incoming;
    uint32_t size, next_place;
} Vertex;

typedef struct Incoming {
    uint32_t from, next;
} Incoming;

typedef struct Search {
    Vertex *vertices;
    Incoming *incoming; /* by edge, from 1 */
    uint32_t *postorder, *path;
    uint32_t count;
} Search;

/* The last successor is searched first, so that the first comes first in reverse postorder. */
static void search_depth_first(Search *search, const Flow *flow, uint32_t *vertex_of)
{
    Vertex *vertices = search->vertices;
    uint32_t finished = 0;
    vertex_of[0] = search->count = 1;
    vertices[1] = (Vertex){.next_edge = flow->starts.items[1], .semi = 1, .best = 1};
    for (uint32_t at = 1; at;) {
        if (vertices[at].next_edge == flow->starts.items[vertices[at].block]) {
            search->postorder[finished++] = at;
            at = vertices[at].parent;
            continue;
        }
        uint32_t from = at, edge = vertices[at].next_edge--, block = flow->targets.items[edge - 1];
        if (!vertex_of[block]) {
            at = vertex_of[block] = ++search->count;
            vertices[at] = (Vertex){block, from, flow->starts.items[block + 1], .semi = at, .best = at};
        }
        search->incoming[edge] = (Incoming){from, vertices[vertex_of[block]].first_incoming};
        vertices[vertex_of[block]].first_incoming = edge;
    }
    assert(finished == search->count);
}

/* The vertex with the least semidominator on the way up the forest. */
static uint32_t evaluate(const Search *search, uint32_t start)
{
    Vertex *vertices = search->vertices;
    uint32_t length = 0;
    for (uint32_t at = start; vertices[vertices[at].ancestor].ancestor; at = vertices[at].ancestor)
        search->path[length++] = at;
    while (length) {
        Vertex *vertex = &vertices[search->path[--length]], *ancestor = &vertices[vertex->ancestor];
        if (vertices[ancestor->best].semi < vertices[vertex->best].semi)
            vertex->best = ancestor->best;
        vertex->ancestor = ancestor->ancestor;
    }
    return vertices[start].best;
}

static void find_dominators(const Search *search)
{
    Vertex *vertices = search->vertices;
    for (uint32_t at = search->count; at > 1; at--) {
        Vertex *vertex = &vertices[at];
        for (uint32_t edge = vertex->first_incoming; edge; edge = search->incoming[edge].next) {
            uint32_t best = evaluate(search, search->incoming[edge].from);
            vertex->semi = MIN(vertex->semi, vertices[best].semi);
        }
        vertex->next_in_bucket = vertices[vertex->semi].bucket;
        vertices[vertex->semi].bucket = at;
        vertex->ancestor = vertex->parent;
        for (uint32_t other = vertices[vertex->parent].bucket; other; other = vertices[other].next_in_bucket) {
            uint32_t best = evaluate(search, other);
            vertices[other].dominator = vertices[best].semi < vertices[other].semi ? best : vertex->parent;
        }
        vertices[vertex->parent].bucket = 0;
    }
    for (uint32_t at = 2; at <= search->count; at++)
        if (vertices[at].dominator != vertices[at].semi)
            vertices[at].dominator = vertices[vertices[at].dominator].dominator;
}

/* In postorder a vertex comes before its dominator. Vertex 0 stands above the entry. */
static void lay_out(const Search *search, DominatorTree *tree)
{
    Vertex *vertices = search->vertices;
    for (uint32_t i = 0; i < search->count; i++) {
        Vertex *vertex = &vertices[search->postorder[i]];
        vertices[vertex->dominator].size += ++vertex->size;
    }
    for (uint32_t i = search->count; i-- > 0;) {
        Vertex *vertex = &vertices[search->postorder[i]];
        uint32_t place = vertices[vertex->dominator].next_place;
        vertices[vertex->dominator].next_place += vertex->size;
        vertex->next_place = place + 1;
        tree->order[place] = vertex->block;
        tree->places[vertex->block] = place;
        tree->sizes[vertex->block] = vertex->size;
    }
}

DominatorTree flow_dominators(Arena *arena, const Flow *flow)
{
    assert(flow->starts.count > 1 && vec_last(&flow->starts) == flow->targets.count);
    size_t count = flow->starts.count - 1;
    DominatorTree tree = {.order = arena_new(arena, uint32_t, count),
                          .places = arena_new(arena, uint32_t, count),
                          .sizes = arena_new(arena, uint32_t, count)};
    ArenaMark mark = arena_mark(arena);
    Search search = {.vertices = arena_new(arena, Vertex, count + 1),
                     .incoming = arena_new(arena, Incoming, flow->targets.count + 1),
                     .postorder = arena_new(arena, uint32_t, count),
                     .path = arena_new(arena, uint32_t, count)};
    search_depth_first(&search, flow, arena_new(arena, uint32_t, count));
    find_dominators(&search);
    lay_out(&search, &tree);
    arena_rewind(arena, mark);
    tree.reached = search.count;
    for (uint32_t block = 0, place = tree.reached; block < count; block++) {
        if (!tree.sizes[block]) {
            tree.places[block] = place;
            tree.order[place++] = block;
        }
    }
    return tree;
}

void flow_free(Heap *heap, Flow *flow)
{
    vec_free(heap, &flow->starts);
    vec_free(heap, &flow->targets);
}
