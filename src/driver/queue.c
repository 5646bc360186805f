#include "driver/queue.h"

#include <stdlib.h>

static Ticket enter(Queue *queue, NodeId node)
{
    while (queue->waiting.count <= node)
        vec_push(queue->graph->heap, &queue->waiting, 0);
    queue->waiting.items[node] = queue->graph->links[node].serial;
    return queue_ticket(queue->graph, node);
}

static int compare_entries(const void *a, const void *b)
{
    const QueueEntry *left = a, *right = b;
    return graph_place_is_before(right->place, left->place) - graph_place_is_before(left->place, right->place);
}

static void sort(Queue *queue, Ticket *tickets, size_t count)
{
    QueueEntry *entries = heap_new(queue->graph->heap, QueueEntry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (QueueEntry){graph_place(queue->graph, tickets[i].node), tickets[i]};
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
    GraphPlace last = {0};
    vec_each (ticket, &taken) {
        if (!queue_is_valid(queue, *ticket) || queue_holds(queue, ticket->node))
            continue;
        GraphPlace place = graph_place(queue->graph, ticket->node);
        is_sorted &= graph_place_is_before(last, place);
        last = place;
        taken.items[count++] = enter(queue, ticket->node);
    }
    if (!is_sorted)
        sort(queue, taken.items, count);
    taken.count = count;
    queue->planned = taken;
    queue->next = 0;
    queue->graph->renumbered.has_any = false;
}

static void heap_insert(Queue *queue, Ticket ticket)
{
    QueueEntry entry = {graph_place(queue->graph, ticket.node), ticket};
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

/* Reads the places again where the graph has spread its positions out. That is next to the node that was visited last,
 * so they are at the top of the heap. The stack of fresh nodes is empty, and holds them meanwhile. */
static void refresh(Queue *queue)
{
    Renumbered *renumbered = &queue->graph->renumbered;
    GraphPlace far_end = queue->backward ? renumbered->first : renumbered->last;
    renumbered->has_any = false;
    while (queue->later.count && !queue_precedes(queue, far_end, queue->later.items[0].place)) {
        Ticket ticket = heap_remove(queue);
        if (queue_is_valid(queue, ticket))
            vec_push(queue->graph->heap, &queue->fresh, ticket);
    }
    while (queue->fresh.count)
        heap_insert(queue, vec_pop(&queue->fresh));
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

bool queue_has_fresh(Queue *queue)
{
    while (queue->fresh.count && !queue_is_valid(queue, vec_last(&queue->fresh)))
        queue->fresh.count--;
    return queue->fresh.count;
}

/* The next ticket, which may be stale; its node is NO_NODE at the end. */
static Ticket next_ticket(Queue *queue)
{
    if (queue->fresh.count)
        return vec_pop(&queue->fresh);
    if (queue->graph->renumbered.has_any)
        refresh(queue);
    size_t left = queue->planned.count - queue->next;
    if (!left)
        return queue->later.count ? heap_remove(queue) : (Ticket){0};
    Ticket planned = queue->planned.items[queue->backward ? left - 1 : queue->next];
    if (queue->later.count && queue_is_valid(queue, planned) &&
        queue_precedes(queue, queue->later.items[0].place, graph_place(queue->graph, planned.node)))
        return heap_remove(queue);
    queue->next++;
    return planned;
}

NodeId queue_take(Queue *queue)
{
    Ticket ticket;
    do
        ticket = next_ticket(queue);
    while (ticket.node && !queue_is_valid(queue, ticket));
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
