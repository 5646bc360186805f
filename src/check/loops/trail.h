/* The rewrites of a run, and what led to each. */
#ifndef CHECK_LOOPS_TRAIL_H
#define CHECK_LOOPS_TRAIL_H

#include "check/loops/loop.h"

/* A rewrite that is about to happen, in the graph or inside `normal()`. */
typedef struct Sighting {
    uint32_t move; /* its number, from 1; the same in every replay */
    const Rule *rule;
    const Pass *pass;
    NodeId root, result;
    const Matcher *matcher; /* holds the open try; NULL inside `normal()` */
    const InnerStep *inner; /* only there */
} Sighting;

typedef void TrailVisitor(void *context, Graph *graph, const Sighting *sighting);

/* Replays until it has shown that move. */
RunEnd trail_replay(const Replay *replay, Heap *heap, uint32_t last_move, TrailVisitor *visit, void *context);

typedef struct Move {
    const Rule *rule;
    const Pass *pass;
    uint32_t parent; /* the move that built its root; 0 if none did */
    uint32_t depth;  /* of that chain */
    uint32_t first_read, read_count;
    uint32_t serials; /* the graph's, before it */
    size_t operators; /* likewise */
    bool is_inner;
} Move;

/* A node that a pattern looked at. */
typedef struct Read {
    uint32_t serial;
    uint32_t cause; /* the move that last put it where a pattern could find it; or 0 */
} Read;

typedef struct Trail {
    Heap *heap;
    Vec(Move) moves; /* the first stands for the input */
    Vec(Read) reads;
    IntMap arrivals; /* from the serial of an old node to the last move whose result it was */
    RunEnd end;
} Trail;

Trail trail_record(const Replay *replay, Heap *heap, uint32_t max_moves);
/* The move that built an attached node, or 0. */
uint32_t trail_builder(const Trail *trail, const Graph *graph, NodeId node);
/* A mark for each move: those from `first` on, before `last`, without which `last` would not have matched.
 * `with_offspring` adds all that rewrite what `first` built, or what those built. */
bool *trail_between(const Trail *trail, uint32_t first, uint32_t last, bool with_offspring);

/* Fills in the loop's lines, from the root of the move `first` through the moves that are `shown`. */
void trail_draw(const Replay *replay, const Trail *trail, uint32_t first, const bool *shown, Loop *loop, Arena *arena);

#endif
