#include "graph/ports.h"

#include "graph/uses.h"

void ports_add_outputs(Graph *graph, const NodeId *values, const RegionOutput *outputs, uint32_t count)
{
    Region *region = graph_region(graph, MAIN_REGION);
    NodeId old_result = region->result;
    const RegionOutput *old_outputs = region->outputs;
    uint32_t had = graph_arity(graph, old_result);
    NodeId *all = heap_new(graph->heap, NodeId, had + count);
    memcpy(all, graph_operands(graph, old_result), had * sizeof *all);
    for (uint32_t i = 0; i < count; i++)
        all[had + i] = values[i];
    graph_set_outputs(graph, MAIN_REGION, all, had + count);
    for (uint32_t i = 0; i < had; i++)
        region->outputs[i] = old_outputs[i];
    for (uint32_t i = 0; i < count; i++)
        region->outputs[had + i] = outputs[i];
    graph_unpin(graph, old_result);
    heap_free(graph->heap, all);
}

static void succeed(Graph *graph, NodeId old, NodeId successor)
{
    graph_set_name(graph, successor, graph_name(graph, old));
    graph_retain(graph, old);
    graph_replace(graph, old, successor);
    graph_unpin(graph, old);
    graph_release(graph, old);
}

void ports_thaw(Graph *graph, NodeId constant, uint32_t rule)
{
    NodeId input = graph_add_input(graph, MAIN_REGION);
    const Type *type = graph_type(graph, constant);
    graph_set_type(graph, input, type);
    graph_edit_extra(graph, input)->declared = type;
    graph_edit_extra(graph, input)->initial = tensor_retain(graph_constant(graph, constant));
    graph->infos[input].rule = rule;
    succeed(graph, constant, input);
}

/* What a rule has thawed comes back even if nothing reads it. */
static void freeze(Graph *graph, NodeId input)
{
    NodeId constant = graph_draft_constant(graph, tensor_retain(graph_extra(graph, input)->initial));
    graph_attach(graph, MAIN_REGION, constant, graph_region(graph, MAIN_REGION)->first);
    if (ports_is_thawed(graph, input) && !graph_use_count(graph, input))
        graph_pin(graph, constant);
    succeed(graph, input, constant);
    graph_release(graph, constant);
}

uint64_t ports_freeze(Graph *graph, bool only_thawed)
{
    IdVec *inputs = &graph_region(graph, MAIN_REGION)->inputs;
    size_t had = inputs->count;
    inputs->count = 0;
    for (size_t i = 0; i < had; i++) {
        NodeId input = inputs->items[i];
        if (ports_is_thawed(graph, input) || (!only_thawed && graph_extra(graph, input)->initial))
            freeze(graph, input);
        else
            inputs->items[inputs->count++] = input;
    }
    return had - inputs->count;
}
