#include "driver/queue.h"

#include <stdlib.h>

static NodeHandle enter(Queue *queue, NodeId node)
{
    assert(graph_has(queue->graph, node, NODE_ATTACHED));
    assert(!queue_holds(queue, node));
    while (queue->waiting.count <= node)
        vec_push(queue->graph->heap, &queue->waiting, 0);
    queue->waiting.items[node] = queue->graph->links[node].serial;
    return handle_of(queue->graph, node);
}

static int compare_entries(const void *a, const void *b)
{
    const QueueEntry *left = a, *right = b;
    return graph_place_is_before(right->place, left->place) - graph_place_is_before(left->place, right->place);
}

static void sort(Queue *queue, NodeHandle *handles, size_t count)
{
    QueueEntry *entries = heap_new(queue->graph->heap, QueueEntry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (QueueEntry){graph_place(queue->graph, handles[i].node), handles[i]};
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++)
        handles[i] = entries[i].handle;
    heap_free(queue->graph->heap, entries);
}

void queue_start(Queue *queue, HandleVec *handles)
{
    assert(!queue->fresh.count && !queue->later.count && queue->next == queue->planned.count);
    HandleVec taken = *handles;
    *handles = queue->planned;
    handles->count = 0;
    size_t count = 0;
    bool is_sorted = true;
    GraphPlace last = {0};
    vec_each (handle, &taken) {
        if (!handle_is_alive(queue->graph, *handle) || queue_holds(queue, handle->node))
            continue;
        GraphPlace place = graph_place(queue->graph, handle->node);
        is_sorted &= graph_place_is_before(last, place);
        last = place;
        taken.items[count++] = enter(queue, handle->node);
    }
    if (!is_sorted)
        sort(queue, taken.items, count);
    taken.count = count;
    queue->planned = taken;
    queue->next = 0;
    queue->graph->renumbered.has_any = false;
}

static void heap_insert(Queue *queue, NodeHandle handle)
{
    QueueEntry entry = {graph_place(queue->graph, handle.node), handle};
    vec_push(queue->graph->heap, &queue->later, entry);
    QueueEntry *entries = queue->later.items;
    size_t at = queue->later.count - 1;
    for (; at && queue_precedes(queue, entry.place, entries[(at - 1) / 2].place); at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

static NodeHandle heap_remove(Queue *queue)
{
    assert(queue->later.count > 0);
    QueueEntry *entries = queue->later.items, last = vec_pop(&queue->later);
    NodeHandle first = entries[0].handle;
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
    assert(!queue->fresh.count);
    Renumbered *renumbered = &queue->graph->renumbered;
    GraphPlace far_end = queue->backward ? renumbered->first : renumbered->last;
    renumbered->has_any = false;
    while (queue->later.count && !queue_precedes(queue, far_end, queue->later.items[0].place)) {
        NodeHandle handle = heap_remove(queue);
        if (handle_is_alive(queue->graph, handle))
            vec_push(queue->graph->heap, &queue->fresh, handle);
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
    NodeHandle handle = enter(queue, node);
    vec_push(queue->graph->heap, &queue->fresh, handle);
}

bool queue_has_fresh(Queue *queue)
{
    while (queue->fresh.count && !handle_is_alive(queue->graph, vec_last(&queue->fresh)))
        queue->fresh.count--;
    return queue->fresh.count;
}

/* The next handle, which may be stale; its node is NO_NODE at the end. */
static NodeHandle next_handle(Queue *queue)
{
    if (queue->fresh.count)
        return vec_pop(&queue->fresh);
    if (queue->graph->renumbered.has_any)
        refresh(queue);
    size_t left = queue->planned.count - queue->next;
    if (!left)
        return queue->later.count ? heap_remove(queue) : (NodeHandle){0};
    NodeHandle planned = queue->planned.items[queue->backward ? left - 1 : queue->next];
    if (queue->later.count && handle_is_alive(queue->graph, planned) &&
        queue_precedes(queue, queue->later.items[0].place, graph_place(queue->graph, planned.node)))
        return heap_remove(queue);
    queue->next++;
    return planned;
}

NodeId queue_take(Queue *queue)
{
    NodeHandle handle;
    do
        handle = next_handle(queue);
    while (handle.node && !handle_is_alive(queue->graph, handle));
    if (handle.node)
        queue->waiting.items[handle.node] = 0;
    return handle.node;
}

void queue_free(Queue *queue)
{
    Heap *heap = queue->graph->heap;
    vec_free(heap, &queue->planned);
    vec_free(heap, &queue->later);
    vec_free(heap, &queue->fresh);
    vec_free(heap, &queue->waiting);
}
