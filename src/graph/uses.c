#include "graph/uses.h"

#include <stdlib.h>

#include "graph/caches.h"
#include "graph/internal.h"

#define POSITION_STEP (UINT64_C(1) << 30)

static void link_use(Graph *graph, UseId use, NodeId value)
{
    if (!value)
        return;
    NodeLinks *links = &graph->links[value];
    assert((links->first_use == NO_USE) == (links->use_count == 0));
    graph->uses.items[use].previous = NO_USE;
    graph->uses.items[use].next = links->first_use;
    graph->uses.items[links->first_use].previous = use;
    links->first_use = use;
    links->use_count++;
    caches_note_use(graph, value);
}

static void unlink_use(Graph *graph, UseId use, NodeId value)
{
    if (!value)
        return;
    NodeLinks *links = &graph->links[value];
    Use *uses = graph->uses.items;
    Use gone = uses[use];
    assert(links->use_count > 0);
    assert((gone.previous == NO_USE) == (links->first_use == use));
    if (gone.previous == NO_USE)
        links->first_use = gone.next;
    else
        uses[gone.previous].next = gone.next;
    uses[gone.next].previous = gone.previous; /* slot NO_USE is spare, so the last use needs no test */
    links->use_count--;
    caches_note_use(graph, value);
    if (graph->released)
        vec_push(graph->heap, graph->released, value);
}

void uses_link_operands(Graph *graph, NodeId node)
{
    assert(graph_has(graph, node, NODE_ATTACHED) && graph->links[node].serial == 0);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        graph->links[graph_output(graph, node, i)].serial = ++graph->serials;
    uint32_t arity = graph_arity(graph, node);
    UseId first = graph->links[node].operand_uses = runs_take(graph->heap, &graph->use_runs, arity);
    vec_reserve(graph->heap, &graph->uses, graph->use_runs.last + 1);
    for (uint32_t i = 0; i < arity; i++) {
        graph->uses.items[first + i].user = node;
        link_use(graph, first + i, graph_operands(graph, node)[i]);
    }
}

void uses_unlink_operands(Graph *graph, NodeId node)
{
    uint32_t arity = graph_arity(graph, node);
    UseId first = graph->links[node].operand_uses;
    for (uint32_t i = 0; i < arity; i++)
        unlink_use(graph, first + i, graph_operands(graph, node)[i]);
    runs_give_back(graph->heap, &graph->use_runs, first, arity);
    caches_note_detached(graph, node);
}

void uses_relink_operand(Graph *graph, NodeId node, uint32_t index, NodeId value)
{
    UseId use = graph->links[node].operand_uses + index;
    assert(graph_user(graph, use) == node);
    unlink_use(graph, use, graph_operands(graph, node)[index]);
    link_use(graph, use, value);
}

void uses_note_renumbered(Graph *graph, RegionId region, uint64_t low, uint64_t high)
{
    Renumbered *known = &graph->renumbered;
    GraphPlace first = {low, region}, last = {high, region};
    if (!known->has_any || graph_place_is_before(first, known->first))
        known->first = first;
    if (!known->has_any || graph_place_is_before(known->last, last))
        known->last = last;
    known->has_any = true;
}

static void set_block(Graph *graph, NodeId node)
{
    if (graph_op(graph, node) == OP_BLOCK)
        graph->links[node].block = graph->nodes[node].operands[0];
    else
        graph->links[node].block = graph->links[graph->infos[node].previous].block;
}

/* Takes the middle of the gap. If there is none, the nodes that follow are spread out, as far as the first one
 * that leaves room in proportion to the square of their number: that keeps the cost logarithmic on average. */
void uses_place(Graph *graph, NodeId node)
{
    NodeId previous = graph->infos[node].previous, end = graph->infos[node].next;
    uint64_t low = graph->links[previous].position, count = 1; /* the position of NO_NODE is 0 */
    assert(!end || low < graph->links[end].position);
    if (graph->is_ir)
        set_block(graph, node);
    if (end && graph->links[end].position - low >= 2) {
        graph->links[node].position = low + (graph->links[end].position - low) / 2;
        return;
    }
    if (end) {
        for (; end && (graph->links[end].position - low) / 1024 < count * (count + 1); count++)
            end = graph->infos[end].next;
        uses_note_renumbered(graph, graph->infos[node].region, low, end ? graph->links[end].position : UINT64_MAX);
    }
    uint64_t step = POSITION_STEP;
    if (end)
        step = (graph->links[end].position - low) / (count + 1);
    assert(step > 0);
    for (; node != end; node = graph->infos[node].next)
        graph->links[node].position = low += step;
}

void graph_track(Graph *graph)
{
    if (graph->links)
        return;
    graph->links = heap_new(graph->heap, NodeLinks, graph->node_capacity);
    for (RegionId id = 0; id < graph->regions.count; id++) {
        const Region *region = graph_region(graph, id);
        uint64_t position = 0;
        vec_each (input, &region->inputs)
            uses_link_operands(graph, *input);
        vec_each (capture, &region->captures)
            uses_link_operands(graph, *capture);
        graph_each_node (node, graph, id) {
            graph->links[node].position = position += POSITION_STEP;
            if (graph->is_ir)
                set_block(graph, node);
            uses_link_operands(graph, node);
        }
        if (region->result)
            uses_link_operands(graph, region->result);
    }
}

void graph_untrack(Graph *graph)
{
    caches_free(graph);
    heap_free(graph->heap, graph->links);
    graph->links = NULL;
    vec_free(graph->heap, &graph->uses);
    runs_free(graph->heap, &graph->use_runs);
}

uint32_t graph_output_uses(const Graph *graph, NodeId value)
{
    NodeId result = graph_region_of(graph, value)->result;
    uint32_t count = 0;
    if (graph_use_count(graph, value) < graph_arity(graph, result)) {
        graph_each_use (use, graph, value)
            count += graph_user(graph, use) == result;
    } else {
        for (uint32_t i = 0; i < graph_arity(graph, result); i++)
            count += graph_operands(graph, result)[i] == value;
    }
    return count;
}

typedef struct Placed {
    uint64_t position;
    uint32_t output;
    NodeId value;
} Placed;

static int compare_placed(const void *left, const void *right)
{
    const Placed *a = left, *b = right;
    if (a->position != b->position)
        return (a->position > b->position) - (a->position < b->position);
    if (a->output != b->output)
        return (a->output > b->output) - (a->output < b->output);
    return (a->value > b->value) - (a->value < b->value);
}

void graph_sort_values(Graph *graph, NodeId *values, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && graph_position(graph, values[sorted - 1]) < graph_position(graph, values[sorted]))
        sorted++;
    if (sorted >= count)
        return;
    Placed *placed = heap_new(graph->heap, Placed, count);
    for (size_t i = 0; i < count; i++)
        placed[i] = (Placed){graph_position(graph, values[i]), graph_output_index(graph, values[i]), values[i]};
    qsort(placed, count, sizeof *placed, compare_placed);
    for (size_t i = 0; i < count; i++)
        values[i] = placed[i].value;
    heap_free(graph->heap, placed);
}
