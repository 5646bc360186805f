#include "graph/uses.h"

#include <stdlib.h>

#include "graph/downstream.h"
#include "graph/internal.h"

#define POSITION_STEP (UINT64_C(1) << 30)

static void link_use(Graph *graph, UseId use, NodeId value)
{
    if (!value)
        return;
    NodeLinks *links = &graph->links[value];
    graph->uses.items[use].previous = NO_USE;
    graph->uses.items[use].next = links->first_use;
    graph->uses.items[links->first_use].previous = use;
    links->first_use = use;
    links->use_count++;
    downstream_note_change(graph, value);
}

static void unlink_use(Graph *graph, UseId use, NodeId value)
{
    if (!value)
        return;
    Use *uses = graph->uses.items, gone = uses[use];
    *(gone.previous ? &uses[gone.previous].next : &graph->links[value].first_use) = gone.next;
    uses[gone.next].previous = gone.previous;
    graph->links[value].use_count--;
    downstream_note_change(graph, value);
    if (graph->released)
        vec_push(graph->heap, graph->released, value);
}

void uses_link_operands(Graph *graph, NodeId node)
{
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        graph->links[graph_output(graph, node, i)].serial = ++graph->serials;
    uint32_t arity = graph_arity(graph, node);
    UseId first = graph->links[node].operand_uses = runs_take(graph->heap, &graph->use_runs, arity);
    vec_reserve(graph->heap, &graph->uses, graph->use_runs.last + 1);
    for (uint32_t i = 0; i < arity; i++) {
        graph->uses.items[first + i].user = node;
        link_use(graph, first + i, graph_operands(graph, node)[i]);
    }
    downstream_note_captures(graph, node);
}

void uses_unlink_operands(Graph *graph, NodeId node)
{
    uint32_t arity = graph_arity(graph, node);
    UseId first = graph->links[node].operand_uses;
    for (uint32_t i = 0; i < arity; i++)
        unlink_use(graph, first + i, graph_operands(graph, node)[i]);
    runs_give_back(graph->heap, &graph->use_runs, first, arity);
    if (graph->lists)
        lists_forget(graph, node);
}

/* Takes the middle of the gap. If there is none, the nodes that follow are spread out, as far as the first one
 * that leaves room in proportion to the square of their number: that keeps the cost logarithmic on average. */
void uses_place(Graph *graph, NodeId node)
{
    NodeId previous = graph->infos[node].previous, end = graph->infos[node].next;
    uint64_t low = previous ? graph->links[previous].position : 0, count = 1;
    if (end && graph->links[end].position - low < 2) {
        graph->renumberings++;
        for (; end && (graph->links[end].position - low) / 1024 / count <= count; count++)
            end = graph->infos[end].next;
    }
    uint64_t step = end ? (graph->links[end].position - low) / (count + 1) : POSITION_STEP;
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
            uses_link_operands(graph, node);
        }
        if (region->result)
            uses_link_operands(graph, region->result);
    }
}

void graph_untrack(Graph *graph)
{
    downstream_forget(graph);
    heap_free(graph->heap, graph->links);
    graph->links = NULL;
    size_index_free(graph);
    lists_free(graph);
    intmap_free(graph->heap, &graph->digests);
    vec_free(graph->heap, &graph->uses);
    runs_free(graph->heap, &graph->use_runs);
}

bool graph_is_used(const Graph *graph, NodeId node)
{
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        if (graph_use_count(graph, graph_output(graph, node, i)))
            return true;
    return false;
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

NodeId graph_reader(const Graph *graph, UseId use)
{
    NodeId user = graph_user(graph, use);
    return graph_op(graph, user) == OP_CAPTURE ? graph_region_of(graph, user)->owner : user;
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
        return a->position < b->position ? -1 : 1;
    if (a->output != b->output)
        return a->output < b->output ? -1 : 1;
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

void graph_set_operand(Graph *graph, NodeId node, uint32_t index, NodeId value)
{
    NodeId old = graph_operands(graph, node)[index];
    if (graph->links && graph_has(graph, node, NODE_ATTACHED)) {
        unlink_use(graph, graph->links[node].operand_uses + index, old);
        link_use(graph, graph->links[node].operand_uses + index, value);
        if (graph->lists)
            lists_set_input(graph, node, index, value);
        if (graph->digests.count)
            equal_forget_digests(graph, node);
    }
    graph_operands(graph, node)[index] = graph_retain(graph, value);
    graph_release(graph, old);
}

void graph_replace(Graph *graph, NodeId from, NodeId to)
{
    graph_retain(graph, from);
    for (UseId use; from != to && (use = graph->links[from].first_use) != NO_USE;)
        graph_set_operand(graph, graph_user(graph, use), graph_use_index(graph, use), to);
    graph_release(graph, from);
}

void graph_hand_over(Graph *graph, NodeId from, NodeId to)
{
    OpId op = graph_op(graph, to);
    if (graph->infos[to].name || op == OP_INPUT || op == OP_CAPTURE)
        return;
    graph_set_name(graph, to, graph_name(graph, from));
    graph_set_name(graph, from, (Str){0});
    NodeExtra old = *graph_extra(graph, from);
    if (old.declared || old.value_source) {
        graph_edit_extra(graph, to)->declared = old.declared;
        graph_edit_extra(graph, to)->value_source = old.value_source;
    }
    old = *graph_extra(graph, graph_producer(graph, from));
    NodeId node = graph_producer(graph, to);
    if ((old.node_name.length || old.metadata) && op != OP_CONST && !graph_extra(graph, node)->node_name.length) {
        graph_edit_extra(graph, node)->node_name = old.node_name;
        graph_edit_extra(graph, node)->metadata = old.metadata;
    }
}
