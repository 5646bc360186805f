#include "measure/harness.h"

#include "base/map.h"
#include "graph/ports.h"
#include "graph/uses.h"
#include "measure/feed.h"
#include "measure/interpret.h"
#include "os/signals.h"

/* Inner values are looked at in batches of about so many elements. One of an unknown size is taken to have the second
 * number. */
enum { BATCH_ELEMENTS = 1 << 26, GUESSED_ELEMENTS = 1 << 18 };

bool harness_add_feed(Harness *harness, Feed feed, Diags *diags)
{
    vec_push(harness->arena->heap, &harness->feeds, feed);
    return !harness_uses_runtime(harness) || runtime_add_feed(harness->runtime, &feed.values, diags);
}

rg_graph *harness_open(const Harness *harness, Model model, size_t feed, Heap *heap, Diags *diags)
{
    rg_graph *graph;
    if (engine_open(heap, &(OpenRequest){harness->rules, .path = model.path}, &graph, diags) == RG_OK)
        feed_infer(&harness->feeds.items[feed].values, graph->graph);
    return graph;
}

/* The writer may give other names to values of graph text, but keeps the order. */
static bool run_in_runtime(Harness *harness, rg_graph *graph, const char *label, size_t feed, Values *outputs,
                           Diags *diags)
{
    SavePlan plan = {folder_join(harness->arena, harness->folder, "converted.onnx"), RG_FORMAT_ONNX,
                     .is_temporary = true};
    if (!engine_plan_save(graph, graph->graph->heap, REPLACE_NO_INPUT, &plan, diags) ||
        !engine_save(graph, &plan, diags))
        return false;
    bool is_done = runtime_run(harness->runtime, plan.path, label, feed, &graph->graph->arena, outputs, diags);
    runtime_unload(harness->runtime, plan.path);
    Terminals terminals = values_outputs(graph->graph);
    for (size_t i = 0; is_done && i < MIN(terminals.count, outputs->count); i++)
        outputs->items[i].name = terminals.items[i].name;
    return is_done;
}

static bool run_graph(Harness *harness, rg_graph *graph, const char *label, size_t feed, Values *outputs, Diags *diags)
{
    assert(graph->graph->dialect);
    if (harness_uses_runtime(harness))
        return run_in_runtime(harness, graph, label, feed, outputs, diags);
    if (interpret_graph(graph->graph, &harness->feeds.items[feed].values, label, outputs, diags))
        return true;
    if (!os_stop_was_asked() && !harness->is_foreign) {
        diag_note(diags, (Span){0}, "ONNX Runtime would be used if it were there");
        runtime_help_to_install(harness->runtime, diags);
    }
    return false;
}

bool harness_run(Harness *harness, Model model, size_t feed, Heap *heap, Values *outputs, Diags *diags)
{
    if (model.is_onnx && harness_uses_runtime(harness))
        return runtime_run(harness->runtime, model.path, model.label, feed, &(Arena){.heap = heap}, outputs, diags);
    rg_graph *graph = harness_open(harness, model, feed, heap, diags);
    return graph && run_graph(harness, graph, model.label, feed, outputs, diags);
}

void harness_unload(Harness *harness, Model model)
{
    if (harness_uses_runtime(harness))
        runtime_unload(harness->runtime, model.path);
}

bool harness_run_again(Harness *harness, Model model, size_t feed, const Values *outputs, bool *is_stable, Diags *diags)
{
    Heap *heap = heap_child(harness->arena->heap);
    Values again;
    bool is_done = harness_run(harness, model, feed, heap, &again, diags);
    *is_stable = true;
    for (size_t i = 0; is_done && i < outputs->count; i++) {
        Mismatch mismatch =
            mismatch_find(harness->arena, &outputs->items[i].datum, &again.items[i].datum, harness->tolerance);
        *is_stable &= !mismatch_matters(&mismatch);
    }
    heap_close(heap);
    return is_done;
}

/* Inner values */

/* One that two graphs have. Graphs that are read from the same file number their values alike. */
typedef struct Shared {
    NodeId values[2];
} Shared;

typedef Vec(Shared) SharedValues;

/* In their order: those that have a name, and that NumPy can hold. */
static IdVec computed_values(Graph *graph)
{
    IdVec values = {0};
    graph_each_node (node, graph, MAIN_REGION) {
        for (uint32_t i = 0; graph_op(graph, node) >= OP_FIRST && i < graph_output_count(graph, node); i++) {
            NodeId value = graph_output(graph, node, i);
            const Type *type = graph_type(graph, value);
            if (graph_name(graph, value).length && !graph_extra(graph, value)->omitted &&
                type_dtype(type) != DTYPE_UNKNOWN && type_dtype(type) <= DTYPE_U64)
                vec_push(graph->heap, &values, value);
        }
    }
    return values;
}

static SharedValues find_shared(Graph *a, Graph *b)
{
    IdVec of_a = computed_values(a), of_b = computed_values(b);
    StrMap by_name = {0};
    vec_each (value, &of_b)
        *strmap_at(b->heap, &by_name, graph_name(b, *value)) = *value;
    SharedValues shared = {0};
    vec_each (value, &of_a) {
        NodeId other = strmap_get(&by_name, graph_name(a, *value));
        if (other)
            vec_push(a->heap, &shared, (Shared){{*value, other}});
    }
    return shared;
}

static size_t batch_length(Graph *graph, const Shared *shared, size_t count)
{
    size_t length = 0;
    for (int64_t room = BATCH_ELEMENTS; length < count && room > 0; length++) {
        int64_t elements = type_count(graph_type(graph, shared[length].values[0]));
        room -= elements < 0 ? GUESSED_ELEMENTS : elements;
    }
    return length;
}

static void expose(Graph *graph, const Shared *batch, size_t length, size_t side)
{
    graph_track(graph);
    Terminals old = values_outputs(graph);
    NodeId *values = heap_new(graph->heap, NodeId, length);
    RegionOutput *outputs = heap_new(graph->heap, RegionOutput, length);
    uint32_t count = 0;
    for (size_t i = 0; i < length; i++) {
        NodeId value = batch[i].values[side];
        if (values_terminal(&old, graph_name(graph, value)))
            continue;
        values[count] = value;
        outputs[count++].declared =
            type_tensor(&graph->arena, type_dtype(graph_type(graph, value)), RANK_UNKNOWN, NULL);
    }
    ports_add_outputs(graph, values, outputs, count);
}

static bool search_batch(Harness *harness, const Model models[2], size_t feed, const Shared *batch, size_t length,
                         Heap *heap, Divergence *divergence, Diags *diags)
{
    Graph *graphs[2];
    Values results[2];
    for (size_t side = 0; side < 2; side++) {
        rg_graph *graph = harness_open(harness, models[side], feed, heap, diags);
        if (!graph)
            return false;
        graphs[side] = graph->graph;
        expose(graph->graph, batch, length, side);
        if (!run_graph(harness, graph, models[side].label, feed, &results[side], diags))
            return false;
    }
    for (size_t i = 0; i < length; i++) {
        Str name = graph_name(graphs[0], batch[i].values[0]);
        const Datum *a = values_find(&results[0], name), *b = values_find(&results[1], name);
        assert(a && b);
        Mismatch mismatch = mismatch_find(harness->arena, a, b, harness->tolerance);
        if (!mismatch_matters(&mismatch))
            continue;
        *divergence = (Divergence){arena_str(harness->arena, name), .how = mismatch_text(harness->arena, &mismatch)};
        for (size_t side = 0; side < 2; side++) {
            const Op *op = graph_op_of(graphs[side], graph_producer(graphs[side], batch[i].values[side]));
            divergence->operators[side] = arena_str(harness->arena, op->name).data;
        }
        break;
    }
    return true;
}

bool harness_find_divergence(Harness *harness, const Model models[2], size_t feed, Divergence *divergence, Diags *diags)
{
    Heap *heap = heap_child(harness->arena->heap);
    rg_graph *a = harness_open(harness, models[0], feed, heap, diags),
             *b = harness_open(harness, models[1], feed, heap, diags);
    bool is_done = a && b;
    SharedValues shared = {0};
    if (is_done)
        shared = find_shared(a->graph, b->graph);
    *divergence = (Divergence){0};
    for (size_t start = 0, length; is_done && !divergence->value.length && start < shared.count; start += length) {
        Heap *batch_heap = heap_child(heap);
        length = batch_length(a->graph, shared.items + start, shared.count - start);
        is_done = search_batch(harness, models, feed, shared.items + start, length, batch_heap, divergence, diags);
        heap_close(batch_heap);
    }
    heap_close(heap);
    return is_done;
}
