#include "analysis/refine.h"

#include "graph/dialect.h"

enum { MAX_BYTES = 1024 };

typedef struct Refiner {
    Graph *graph;
    Arena scratch;
    NodeId *constants; /* for each value, a draft that it is known to equal, or NO_NODE */
} Refiner;

static bool is_small(const Tensor *tensor)
{
    return tensor && tensor->size <= MAX_BYTES;
}

/* `twin` is a draft like the node, which reads constants where those are known. */
static void compute(Refiner *refiner, NodeId node, NodeId twin)
{
    Graph *graph = refiner->graph;
    uint32_t arity = graph_arity(graph, twin), count = graph_output_count(graph, twin);
    Tensor **inputs = arena_new(&refiner->scratch, Tensor *, arity + count), **outputs = inputs + arity;
    bool is_constant = graph_is_pure(graph, node);
    for (uint32_t i = 0; i < arity; i++) {
        inputs[i] = graph_constant(graph, graph_operand(graph, twin, i));
        is_constant &= is_small(inputs[i]) || !graph_operand(graph, twin, i);
    }
    is_constant = is_constant && graph->dialect->evaluate(graph, twin, inputs, outputs, MAX_BYTES);
    for (uint32_t i = 0; i < count; i++) {
        NodeId value = graph_output(graph, node, i);
        Tensor *tensor = is_constant ? outputs[i] : type_contents_tensor(graph->heap, graph_type(graph, value));
        if (tensor)
            refiner->constants[value] = graph_draft_constant(graph, tensor);
    }
}

static void refine_node(Refiner *refiner, NodeId node)
{
    Graph *graph = refiner->graph;
    ArenaMark mark = arena_mark(&refiner->scratch);
    uint32_t arity = graph_arity(graph, node);
    NodeId *operands = arena_copy(&refiner->scratch, graph_operands(graph, node), arity, sizeof(NodeId));
    for (uint32_t i = 0; i < arity; i++) {
        NodeId constant = refiner->constants[graph_uncaptured(graph, operands[i])];
        if (constant)
            operands[i] = constant;
    }
    NodeId twin = graph_draft_like(graph, node, operands, arity);
    graph->dialect->infer(graph, twin);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        const Type *found = graph_type(graph, graph_output(graph, twin, i));
        graph_set_type(graph, value, type_merge(&graph->arena, graph->dims, graph_type(graph, value), found));
    }
    compute(refiner, node, twin);
    graph_release(graph, twin);
    arena_rewind(&refiner->scratch, mark);
}

static bool refine_region(Graph *graph, RegionId region, void *refiner)
{
    graph_each_node (node, graph, region) {
        if (graph_has(graph, node, NODE_REGIONS)) {
            graph->dialect->infer(graph, node);
            graph_each_nested(graph, node, refine_region, refiner);
            graph->dialect->infer(graph, node);
        } else if (graph_op(graph, node) >= OP_FIRST) {
            refine_node(refiner, node);
        }
    }
    return true;
}

void refine_types(Graph *graph)
{
    uint32_t count = graph->node_count;
    Refiner refiner = {graph, {.heap = graph->heap}, heap_new(graph->heap, NodeId, count)};
    arena_alloc(&refiner.scratch, 1, 1); /* so that rewinding keeps the first chunk */
    refine_region(graph, MAIN_REGION, &refiner);
    for (NodeId value = 1; value < count; value++)
        graph_release(graph, refiner.constants[value]);
    heap_free(graph->heap, refiner.constants);
    arena_free(&refiner.scratch);
}

void refine_infer_again(Graph *graph)
{
    for (RegionId region = 0; graph->dialect && graph->dialect->infer && region < graph->regions.count; region++)
        graph_each_node (node, graph, region)
            if (graph_op(graph, node) >= OP_FIRST)
                graph->dialect->infer(graph, node);
}

bool refine_assume_scalars(Graph *graph)
{
    bool has_learnt = false;
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs) {
        const Type *declared = graph_extra(graph, *input)->declared;
        if (type_rank(declared) == 0 && type_rank(graph_type(graph, *input)) == RANK_UNKNOWN) {
            graph_set_type(graph, *input, declared);
            has_learnt = true;
        }
    }
    if (has_learnt)
        refine_infer_again(graph);
    return has_learnt;
}

void refine_fully(Graph *graph, ShapePolicy policy)
{
    graph->dialect->infer_all(graph, policy, NULL);
    refine_assume_scalars(graph);
    refine_types(graph);
}
