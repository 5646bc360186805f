/* Vertices are taken from the last to the first, and each joins the clusters that read it, the nearest first. So a node
 * that could go either way goes with its readers, and its result need not be kept for them.
 *
 * The ends of an edge may join unless another path leads from one to the other. One node of each cluster, its anchor,
 * is kept in topological order in the region's list, so such a path lies between the two. It is sought from both ends
 * by turns; the side that runs out first has found all that must move aside, so a join costs about as much as its
 * smaller side. That leaves long paths that do exist, as between the two halves of a graph with gradients. A spanning
 * forest of the longest paths proves most of them in a few steps, and two clusters that cannot join are remembered. */
#include "passes/schedule/cluster.h"

#include "graph/uses.h"

typedef enum Side { AHEAD, BEHIND, SIDE_COUNT } Side;

typedef struct Edge {
    Vertex other;
    uint32_t next; /* 0 at the end of its list */
} Edge;

typedef struct EdgeList {
    uint32_t first, last;
} EdgeList;

typedef struct Cluster {
    Vertex leader; /* or a vertex that is nearer to it */
    uint32_t size;
    NodeId anchor;
    EdgeList edges[SIDE_COUNT];   /* of a leader; those that have come to lie inside are dropped when they are met */
    uint32_t reached[SIDE_COUNT]; /* the last search that came here */
    uint32_t entry, extent;       /* of the vertex's subtree, in a preorder of the forest */
} Cluster;

/* One side of a breadth-first search. */
typedef struct Front {
    IdVec found; /* the first is where it started */
    size_t at;
    uint32_t last_edge; /* that it followed from the cluster `at`; 0 if none yet */
} Front;

typedef struct Clustering {
    const Dag *dag;
    Graph *graph;
    Cluster *clusters;
    Vec(Edge) edges;
    Front fronts[SIDE_COUNT];
    uint32_t searches;
    Vertex goal;    /* the later end of the edge that is being tried */
    IdVec partners; /* of the vertex that is being taken */
    IntMap apart;   /* a set of pairs of leaders */
} Clustering;

static Vertex leader_of(Clustering *clustering, Vertex vertex)
{
    Cluster *clusters = clustering->clusters;
    while (clusters[vertex].leader != vertex)
        vertex = clusters[vertex].leader = clusters[clusters[vertex].leader].leader;
    return vertex;
}

static NodeId anchor_of(const Clustering *clustering, Vertex leader)
{
    return clustering->clusters[leader].anchor;
}

static bool precedes(const Clustering *clustering, Vertex a, Vertex b)
{
    return graph_position(clustering->graph, anchor_of(clustering, a)) <
           graph_position(clustering->graph, anchor_of(clustering, b));
}

/* The forest. A vertex's parent is the deepest of those before it, and vertex 0 stands above the roots. */

static void plant_forest(Clustering *clustering)
{
    const Dag *dag = clustering->dag;
    Cluster *clusters = clustering->clusters;
    struct {
        Vertex parent;
        uint32_t depth, given; /* how much of its extent it has handed out */
    } *tree = heap_alloc(dag->graph->heap, dag_end(dag), sizeof *tree);
    for (Vertex vertex = 1; vertex < dag_end(dag); vertex++) {
        IdSpan before = dag_before(dag, vertex);
        vec_each (earlier, &before)
            if (tree[*earlier].depth > tree[tree[vertex].parent].depth)
                tree[vertex].parent = *earlier;
        tree[vertex].depth = tree[tree[vertex].parent].depth + 1;
    }
    for (Vertex vertex = dag_end(dag); --vertex;)
        clusters[tree[vertex].parent].extent += ++clusters[vertex].extent;
    for (Vertex vertex = 1; vertex < dag_end(dag); vertex++) {
        Vertex parent = tree[vertex].parent;
        clusters[vertex].entry = clusters[parent].entry + 1 + tree[parent].given;
        tree[parent].given += clusters[vertex].extent;
    }
    heap_free(dag->graph->heap, tree);
}

static bool is_ancestor(const Clustering *clustering, Vertex above, Vertex below)
{
    const Cluster *clusters = clustering->clusters;
    return clusters[below].entry - clusters[above].entry < clusters[above].extent;
}

/* Edges */

static void splice(Clustering *clustering, EdgeList *list, EdgeList more)
{
    if (!more.first)
        return;
    if (list->first)
        clustering->edges.items[list->last].next = more.first;
    else
        list->first = more.first;
    list->last = more.last;
}

static void add_edge(Clustering *clustering, Vertex at, Side side, Vertex other)
{
    uint32_t edge = (uint32_t)clustering->edges.count;
    vec_push(clustering->graph->heap, &clustering->edges, (Edge){other, 0});
    splice(clustering, &clustering->clusters[at].edges[side], (EdgeList){edge, edge});
}

/* The far end of the front's next edge, or 0 if it has none left. */
static Vertex advance(Clustering *clustering, Side side)
{
    Front *front = &clustering->fronts[side];
    Edge *edges = clustering->edges.items;
    while (front->at < front->found.count) {
        Vertex cluster = front->found.items[front->at];
        EdgeList *list = &clustering->clusters[cluster].edges[side];
        uint32_t *link = front->last_edge ? &edges[front->last_edge].next : &list->first;
        while (*link && leader_of(clustering, edges[*link].other) == cluster)
            *link = edges[*link].next;
        if (*link) {
            front->last_edge = *link;
            return edges[*link].other;
        }
        list->last = front->last_edge;
        front->last_edge = 0;
        front->at++;
    }
    return 0;
}

/* Searching */

typedef enum Finding { FOUND_NOTHING_YET, FOUND_PATH, FOUND_ALL } Finding;

static Finding step(Clustering *clustering, Side side, const Vertex ends[SIDE_COUNT])
{
    Front *front = &clustering->fronts[side];
    Vertex vertex = advance(clustering, side);
    if (!vertex)
        return FOUND_ALL;
    Vertex cluster = leader_of(clustering, vertex);
    uint32_t *reached = clustering->clusters[cluster].reached;
    if (cluster == ends[!side])
        return front->at ? FOUND_PATH : FOUND_NOTHING_YET;
    if (reached[side] == clustering->searches || !precedes(clustering, ends[AHEAD], cluster) ||
        !precedes(clustering, cluster, ends[BEHIND]))
        return FOUND_NOTHING_YET;
    if (reached[!side] == clustering->searches || (side == AHEAD && is_ancestor(clustering, vertex, clustering->goal)))
        return FOUND_PATH;
    reached[side] = clustering->searches;
    vec_push(clustering->graph->heap, &front->found, cluster);
    return FOUND_NOTHING_YET;
}

/* The side that has found all that lies between the two ends, or SIDE_COUNT if a path leads through that. */
static Side search(Clustering *clustering, const Vertex ends[SIDE_COUNT])
{
    clustering->searches++;
    for (Side side = AHEAD; side < SIDE_COUNT; side++) {
        Front *front = &clustering->fronts[side];
        front->found.count = front->at = front->last_edge = 0;
        vec_push(clustering->graph->heap, &front->found, ends[side]);
    }
    for (Side side = AHEAD;; side = side == AHEAD ? BEHIND : AHEAD) {
        Finding finding = step(clustering, side, ends);
        if (finding != FOUND_NOTHING_YET)
            return finding == FOUND_ALL ? side : SIDE_COUNT;
    }
}

/* Moves what one side has found past the other end, in the order that it had. */
static void move_aside(Clustering *clustering, Side side, Vertex other_end)
{
    Graph *graph = clustering->graph;
    IdVec *found = &clustering->fronts[side].found;
    vec_each (item, found)
        *item = anchor_of(clustering, *item);
    graph_sort_values(graph, found->items + 1, found->count - 1);
    NodeId before = anchor_of(clustering, other_end);
    if (side == AHEAD)
        before = graph->infos[before].next;
    for (size_t i = 1; i < found->count; i++)
        graph_move_before(graph, found->items[i], before);
}

/* The larger keeps its leader, and so what is known of it. */
static void unite(Clustering *clustering, Vertex a, Vertex b, NodeId anchor)
{
    Cluster *clusters = clustering->clusters;
    Vertex larger = a, smaller = b;
    if (clusters[a].size < clusters[b].size) {
        larger = b;
        smaller = a;
    }
    clusters[smaller].leader = larger;
    clusters[larger].size += clusters[smaller].size;
    clusters[larger].anchor = anchor;
    for (Side side = AHEAD; side < SIDE_COUNT; side++)
        splice(clustering, &clusters[larger].edges[side], clusters[smaller].edges[side]);
}

static void try_to_join(Clustering *clustering, Vertex earlier, Vertex later)
{
    clustering->goal = later;
    const Vertex ends[SIDE_COUNT] = {leader_of(clustering, earlier), leader_of(clustering, later)};
    uint64_t pair = (uint64_t)ends[AHEAD] << 32 | ends[BEHIND];
    if (ends[AHEAD] == ends[BEHIND] || intmap_get(&clustering->apart, pair))
        return;
    Side side = search(clustering, ends);
    if (side == SIDE_COUNT) {
        *intmap_at(clustering->graph->heap, &clustering->apart, pair) = true;
        return;
    }
    move_aside(clustering, side, ends[!side]);
    unite(clustering, ends[AHEAD], ends[BEHIND], anchor_of(clustering, ends[!side]));
}

static void add_vertex(Clustering *clustering, Vertex vertex)
{
    clustering->clusters[vertex] =
        (Cluster){.leader = vertex, .size = 1, .anchor = clustering->dag->nodes.items[vertex]};
    IdSpan before = dag_before(clustering->dag, vertex);
    vec_each (earlier, &before) {
        add_edge(clustering, *earlier, AHEAD, vertex);
        add_edge(clustering, vertex, BEHIND, *earlier);
    }
}

/* The vertex is still alone. */
static void join_readers(Clustering *clustering, Vertex vertex, const bool *joinable)
{
    const Edge *edges = clustering->edges.items;
    clustering->partners.count = 0;
    for (uint32_t edge = clustering->clusters[vertex].edges[AHEAD].first; edge; edge = edges[edge].next)
        if (joinable[edges[edge].other])
            vec_push(clustering->graph->heap, &clustering->partners, edges[edge].other);
    vec_each (later, &clustering->partners)
        try_to_join(clustering, vertex, *later);
}

/* Each cluster stands where its anchor does, and has its vertices in their old order. */
static void gather(Clustering *clustering, IdVec *order, Vertex *leaders)
{
    const Dag *dag = clustering->dag;
    Vertex *first = heap_new(dag->graph->heap, Vertex, 2 * (size_t)dag_end(dag)), *next = first + dag_end(dag);
    for (Vertex vertex = dag_end(dag); --vertex;) {
        leaders[vertex] = leader_of(clustering, vertex);
        Vertex anchor = dag_vertex(dag, anchor_of(clustering, leaders[vertex]));
        next[vertex] = first[anchor];
        first[anchor] = vertex;
    }
    graph_each_node (node, dag->graph, dag->region)
        for (Vertex vertex = first[dag_vertex(dag, node)]; vertex; vertex = next[vertex])
            vec_push(dag->graph->heap, order, vertex);
    heap_free(dag->graph->heap, first);
    dag_arrange(dag, order);
}

void cluster_find(const Dag *dag, const bool *joinable, IdVec *order, Vertex *leaders)
{
    Heap *heap = dag->graph->heap;
    Clustering clustering = {.dag = dag, .graph = dag->graph, .clusters = heap_new(heap, Cluster, dag_end(dag))};
    vec_push(heap, &clustering.edges, (Edge){0});
    for (Vertex vertex = 1; vertex < dag_end(dag); vertex++)
        add_vertex(&clustering, vertex);
    plant_forest(&clustering);
    for (Vertex vertex = dag_end(dag); --vertex;)
        if (joinable[vertex])
            join_readers(&clustering, vertex, joinable);
    gather(&clustering, order, leaders);
    heap_free(heap, clustering.clusters);
    vec_free(heap, &clustering.edges);
    vec_free(heap, &clustering.partners);
    intmap_free(heap, &clustering.apart);
    vec_free(heap, &clustering.fronts[AHEAD].found);
    vec_free(heap, &clustering.fronts[BEHIND].found);
}
