#include "driver/queue.h"

#include <stdlib.h>

static bool is_valid(const Queue *queue, Ticket ticket)
{
    return queue->graph->links[ticket.node].serial == ticket.serial;
}

static int compare_places(Place a, Place b)
{
    if (a.region != b.region)
        return a.region < b.region ? -1 : 1;
    return (a.position > b.position) - (a.position < b.position);
}

bool queue_precedes(const Queue *queue, Place a, Place b)
{
    int order = compare_places(a, b);
    return queue->backward ? order > 0 : order < 0;
}

bool queue_holds(const Queue *queue, NodeId node)
{
    return node < queue->waiting.count && queue->waiting.items[node] == queue->graph->links[node].serial;
}

static Ticket enter(Queue *queue, NodeId node)
{
    while (queue->waiting.count <= node)
        vec_push(queue->graph->heap, &queue->waiting, 0);
    queue->waiting.items[node] = queue->graph->links[node].serial;
    return queue_ticket(queue->graph, node);
}

static int compare_entries(const void *a, const void *b)
{
    return compare_places(((const QueueEntry *)a)->place, ((const QueueEntry *)b)->place);
}

static void sort(Queue *queue, Ticket *tickets, size_t count)
{
    QueueEntry *entries = heap_new(queue->graph->heap, QueueEntry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (QueueEntry){queue_place(queue->graph, tickets[i].node), tickets[i]};
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++)
        tickets[i] = entries[i].ticket;
    heap_free(queue->graph->heap, entries);
}

void queue_start(Queue *queue, TicketVec *tickets)
{
    TicketVec taken = *tickets;
    *tickets = queue->planned;
    tickets->count = 0;
    size_t count = 0;
    bool is_sorted = true;
    Place last = {0};
    vec_each (ticket, &taken) {
        if (!is_valid(queue, *ticket) || queue_holds(queue, ticket->node))
            continue;
        Place place = queue_place(queue->graph, ticket->node);
        is_sorted &= compare_places(last, place) < 0;
        last = place;
        taken.items[count++] = enter(queue, ticket->node);
    }
    if (!is_sorted)
        sort(queue, taken.items, count);
    taken.count = count;
    queue->planned = taken;
    queue->next = 0;
}

static void heap_insert(Queue *queue, Ticket ticket)
{
    QueueEntry entry = {queue_place(queue->graph, ticket.node), ticket};
    vec_push(queue->graph->heap, &queue->later, entry);
    QueueEntry *entries = queue->later.items;
    size_t at = queue->later.count - 1;
    for (; at && queue_precedes(queue, entry.place, entries[(at - 1) / 2].place); at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

static Ticket heap_remove(Queue *queue)
{
    QueueEntry *entries = queue->later.items, last = vec_pop(&queue->later);
    Ticket first = entries[0].ticket;
    size_t at = 0, count = queue->later.count;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && queue_precedes(queue, entries[child + 1].place, entries[child].place);
        if (!queue_precedes(queue, entries[child].place, last.place))
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    return first;
}

/* Reads the places again once the graph has spread its positions out. */
static void refresh(Queue *queue)
{
    if (queue->renumberings == queue->graph->renumberings)
        return;
    queue->renumberings = queue->graph->renumberings;
    size_t count = queue->later.count;
    queue->later.count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_valid(queue, queue->later.items[i].ticket))
            heap_insert(queue, queue->later.items[i].ticket);
}

void queue_add(Queue *queue, NodeId node)
{
    heap_insert(queue, enter(queue, node));
}

void queue_add_fresh(Queue *queue, NodeId node)
{
    Ticket ticket = enter(queue, node);
    vec_push(queue->graph->heap, &queue->fresh, ticket);
}

/* The next ticket, which may be stale; its node is NO_NODE at the end. */
static Ticket next_ticket(Queue *queue)
{
    if (queue->fresh.count)
        return vec_pop(&queue->fresh);
    refresh(queue);
    size_t left = queue->planned.count - queue->next;
    if (!left)
        return queue->later.count ? heap_remove(queue) : (Ticket){0};
    Ticket planned = queue->planned.items[queue->backward ? left - 1 : queue->next];
    if (queue->later.count && is_valid(queue, planned) &&
        queue_precedes(queue, queue->later.items[0].place, queue_place(queue->graph, planned.node)))
        return heap_remove(queue);
    queue->next++;
    return planned;
}

NodeId queue_take(Queue *queue)
{
    Ticket ticket;
    do
        ticket = next_ticket(queue);
    while (ticket.node && !is_valid(queue, ticket));
    if (ticket.node)
        queue->waiting.items[ticket.node] = 0;
    return ticket.node;
}

void queue_free(Queue *queue)
{
    Heap *heap = queue->graph->heap;
    vec_free(heap, &queue->planned);
    vec_free(heap, &queue->later);
    vec_free(heap, &queue->fresh);
    vec_free(heap, &queue->waiting);
}
