#include "measure/interpret.h"

#include "driver/run.h"
#include "graph/dialect.h"
#include "os/signals.h"

/* The second is about half a minute. */
enum { MAX_RESULT_BYTES = 1 << 28, MAX_WORK = 1 << 30 };

typedef struct Interpreter {
    Graph *graph;
    Datum *values; /* by id; their tensors are never released */
    uint64_t work;
    Coverage coverage;
} Interpreter;

static bool list_captured(Graph *graph, RegionId region, void *reads)
{
    vec_each (capture, &graph_region(graph, region)->captures)
        vec_push(graph->heap, (IdVec *)reads, graph_uncaptured(graph, *capture));
    return true;
}

/* For a dialect that knows only nodes of tensors, as that of a plug-in does. */
static bool evaluate(Graph *graph, NodeId node, const Datum *inputs, Datum *outputs)
{
    uint32_t arity = graph_arity(graph, node), count = graph_output_count(graph, node);
    Tensor **tensors = heap_new(graph->heap, Tensor *, (size_t)arity + count);
    for (uint32_t i = 0; i < arity; i++)
        tensors[i] = inputs[i].tensor;
    bool is_done =
        graph->dialect->evaluate && graph->dialect->evaluate(graph, node, tensors, tensors + arity, MAX_RESULT_BYTES);
    for (uint32_t i = 0; is_done && i < count; i++)
        outputs[i] = datum_of(tensors[arity + i]);
    heap_free(graph->heap, tensors);
    return is_done;
}

static bool compute(Interpreter *interpreter, NodeId node)
{
    Graph *graph = interpreter->graph;
    IdVec reads = {0};
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        vec_push(graph->heap, &reads, graph_operand(graph, node, i));
    graph_each_nested(graph, node, list_captured, &reads);
    uint32_t count = graph_output_count(graph, node);
    Datum *inputs = heap_new(graph->heap, Datum, reads.count + count), *outputs = inputs + reads.count;
    for (size_t i = 0; i < reads.count; i++)
        inputs[i] = interpreter->values[reads.items[i]];
    Execution execution = {reads.items,
                           inputs,
                           (uint32_t)reads.count,
                           outputs,
                           MAX_RESULT_BYTES,
                           interpreter->work,
                           MAX_WORK,
                           .coverage = &interpreter->coverage};
    bool is_done = graph->dialect->execute ? graph->dialect->execute(graph, node, &execution)
                                           : evaluate(graph, node, inputs, outputs);
    interpreter->work = execution.work;
    for (uint32_t i = 0; i < count; i++)
        interpreter->values[graph_output(graph, node, i)] = outputs[i];
    heap_free(graph->heap, inputs);
    vec_free(graph->heap, &reads);
    return is_done && interpreter->work <= MAX_WORK;
}

static void report(const Interpreter *interpreter, NodeId node, const char *label, Diags *diags)
{
    const Graph *graph = interpreter->graph;
    if (interpreter->work > MAX_WORK)
        diag_error(diags, SPAN_OF_FILE(label), "it is too large for regraft's interpreter");
    else
        diag_error(diags, SPAN_OF_FILE(label), "regraft's interpreter cannot compute the %s that gives `%.*s`",
                   graph_op_of(graph, node)->name.data, STR_ARG(graph_name(graph, node)));
}

bool interpret_graph(Graph *graph, const Values *feed, const char *label, Values *outputs, Diags *diags)
{
    assert(graph->dialect);
    Interpreter interpreter = {graph, .values = heap_new(graph->heap, Datum, graph->node_count)};
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        const Datum *given = values_find(feed, graph_name(graph, *input));
        Tensor *tensor = given ? given->tensor : graph_extra(graph, *input)->initial;
        assert(tensor);
        Tensor *uncounted = arena_copy(&graph->arena, tensor, 1, sizeof *tensor); /* another heap may own it */
        uncounted->refs = 0;
        interpreter.values[*input] = datum_of(uncounted);
    }
    graph_each_node (node, graph, MAIN_REGION) {
        if (os_stop_was_asked())
            return false;
        if (graph_op(graph, node) == OP_CONST) {
            interpreter.values[node] = datum_of(tensor_retain(graph_constant(graph, node)));
        } else if (graph_op(graph, node) < OP_FIRST || !compute(&interpreter, node)) {
            if (!run_report_callback(graph, diags))
                report(&interpreter, node, label, diags);
            return false;
        }
    }
    *outputs = (Values){0};
    Terminals terminals = values_outputs(graph);
    vec_each (output, &terminals)
        vec_push(graph->heap, outputs, (NamedValue){output->name, interpreter.values[output->value]});
    return true;
}
