/* The nodes that one sweep has still to visit, in the order of the walk. */
#ifndef DRIVER_QUEUE_H
#define DRIVER_QUEUE_H

#include "graph/handle.h"
#include "graph/uses.h"

typedef struct QueueEntry {
    GraphPlace place;
    NodeHandle handle;
} QueueEntry;

/* Start one as `(Queue){graph, backward}`. */
typedef struct Queue {
    Graph *graph;
    bool backward;
    HandleVec planned; /* sorted, from the start of the sweep */
    size_t next;
    Vec(QueueEntry) later; /* a heap of those that were added on the way */
    HandleVec fresh;       /* a stack of new nodes, which come before all others */
    IdVec waiting;         /* for each node, its serial while it is in the queue */
} Queue;

static inline bool queue_precedes(const Queue *queue, GraphPlace a, GraphPlace b)
{
    if (queue->backward)
        return graph_place_is_before(b, a);
    return graph_place_is_before(a, b);
}

static inline bool queue_holds(const Queue *queue, NodeId node)
{
    return node < queue->waiting.count && queue->waiting.items[node] == queue->graph->links[node].serial;
}

/* The queue must be empty. It takes the handles, in any order and with repeats, and leaves the vector empty. */
void queue_start(Queue *queue, HandleVec *handles);
/* For a node that the queue does not hold. */
void queue_add(Queue *queue, NodeId node);
void queue_add_fresh(Queue *queue, NodeId node);
bool queue_has_fresh(Queue *queue);
/* NO_NODE when it is empty. */
NodeId queue_take(Queue *queue);
void queue_free(Queue *queue);

#endif
