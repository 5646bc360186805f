/* The nodes that one sweep has still to visit, in the order of the walk. */
#ifndef DRIVER_QUEUE_H
#define DRIVER_QUEUE_H

#include "graph/uses.h"

/* A node that may have been freed since: then its serial differs. */
typedef struct Ticket {
    NodeId node;
    uint32_t serial;
} Ticket;

typedef Vec(Ticket) TicketVec;

typedef struct QueueEntry {
    GraphPlace place;
    Ticket ticket;
} QueueEntry;

/* Start one as `(Queue){graph, backward}`. */
typedef struct Queue {
    Graph *graph;
    bool backward;
    TicketVec planned; /* sorted, from the start of the sweep */
    size_t next;
    Vec(QueueEntry) later; /* a heap of those that were added on the way */
    TicketVec fresh;       /* a stack of new nodes, which come before all others */
    IdVec waiting;         /* for each node, its serial while it is in the queue */
} Queue;

static inline Ticket queue_ticket(const Graph *graph, NodeId node)
{
    return (Ticket){node, graph->links[node].serial};
}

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

static inline bool queue_is_valid(const Queue *queue, Ticket ticket)
{
    return queue->graph->links[ticket.node].serial == ticket.serial;
}

/* The queue must be empty. It takes the tickets, in any order and with repeats, and leaves the vector empty. */
void queue_start(Queue *queue, TicketVec *tickets);
/* For a node that the queue does not hold. */
void queue_add(Queue *queue, NodeId node);
void queue_add_fresh(Queue *queue, NodeId node);
bool queue_has_fresh(Queue *queue);
/* NO_NODE when it is empty. */
NodeId queue_take(Queue *queue);
void queue_free(Queue *queue);

#endif
