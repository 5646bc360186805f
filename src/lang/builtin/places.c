/* Built-in functions on where a value stands in the graph. */
#include "graph/dialect.h"
#include "graph/downstream.h"
#include "graph/equal.h"
#include "graph/group.h"
#include "graph/lists.h"
#include "graph/ports.h"
#include "graph/uses.h"
#include "lang/builtin/builtin.h"

/* NO_NODE if the argument is unknown, or after a fault. */
static NodeId node_argument(Call *call)
{
    Val value = call->args[0];
    return call_node(call, &value) ? value.id : NO_NODE;
}

static Val list_of_nodes(Call *call, const NodeId *nodes, size_t count)
{
    Val *items, list = call_new_list(call, count, &items);
    for (uint32_t i = 0; i < list.count; i++)
        items[i] = val_node(nodes[i]);
    return list;
}

/* A captured value is also read wherever the value behind it is. */
static Val uses(Call *call)
{
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    int64_t count = graph_use_count(call->graph, value);
    while (graph_op(call->graph, value) == OP_CAPTURE) {
        value = graph_operand(call->graph, value, 0);
        count += graph_use_count(call->graph, value) - 1;
    }
    return val_int(count);
}

static Val single_use(Call *call)
{
    return operators_equal(call, uses(call), val_int(1));
}

static Val users(Call *call)
{
    Graph *graph = call->graph;
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    NodeId *readers = arena_new(call->arena, NodeId, graph_use_count(graph, value));
    size_t count = 0, distinct = 0;
    graph_each_use (use, graph, value)
        if (graph_op(graph, graph_user(graph, use)) != OP_RETURN)
            readers[count++] = graph_reader(graph, use);
    graph_sort_values(graph, readers, count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || readers[i] != readers[distinct - 1])
            readers[distinct++] = readers[i];
    return list_of_nodes(call, readers, distinct);
}

static Val is_output(Call *call)
{
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    return val_bool(graph_output_uses(call->graph, value) > 0);
}

static Val name(Call *call)
{
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    return val_string(graph_name(call->graph, graph_uncaptured(call->graph, value)));
}

static Val node_name(Call *call)
{
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    return val_string(graph_extra(call->graph, graph_producer(call->graph, value))->node_name);
}

static Val parent(Call *call)
{
    NodeId value = node_argument(call);
    if (!value || !graph_has(call->graph, value, NODE_ATTACHED))
        return UNKNOWN;
    const Region *region = graph_region_of(call->graph, value);
    if (region->kind == REGION_FUNCTION)
        return val_id(VAL_OP, region->function);
    return val_node(region->owner);
}

static Val group_of(Call *call)
{
    NodeId value = node_argument(call);
    if (!value || !graph_has(call->graph, value, NODE_ATTACHED))
        return UNKNOWN;
    Str backend = group_backend_of(call->graph, call->graph->infos[value].region);
    return backend.length ? val_string(backend) : NONE;
}

static Val operator_of(Call *call)
{
    if (call->args[0].kind == VAL_OP || call->args[0].kind == VAL_NONE)
        return call->args[0];
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    call_note_opened(call, graph_producer(call->graph, value));
    OpId op = graph_op(call->graph, graph_producer(call->graph, value));
    return op < OP_FIRST ? NONE : val_id(VAL_OP, op);
}

static Val is_supported(Call *call)
{
    Val op = operator_of(call);
    if (op.kind == VAL_UNKNOWN)
        return UNKNOWN;
    return val_bool(op.kind == VAL_NONE || call_supports(call, op.id));
}

static Val inputs(Call *call)
{
    NodeId node = graph_producer(call->graph, node_argument(call));
    if (!node)
        return UNKNOWN;
    call_note_opened(call, node);
    size_t count = graph_op(call->graph, node) < OP_FIRST ? 0 : equal_arity(call->graph, node);
    const Val *kept = lists_of_inputs(call->graph, node);
    if (kept)
        return val_list(kept, count);
    return list_of_nodes(call, graph_operands(call->graph, node), count);
}

static Val outputs(Call *call)
{
    NodeId node = graph_producer(call->graph, node_argument(call));
    if (!node)
        return UNKNOWN;
    call_note_opened(call, node);
    uint32_t count = graph_output_count(call->graph, node);
    const Val *kept = lists_of_outputs(call->graph, node);
    if (kept)
        return val_list(kept, count);
    if (count == 1)
        return list_of_nodes(call, &node, 1);
    return list_of_nodes(call, graph_extra(call->graph, node)->outputs, count);
}

static Val output_index(Call *call)
{
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    call_note_opened(call, graph_producer(call->graph, value));
    return val_int(graph_output_index(call->graph, value));
}

/* Of a nested graph, or of the graph that a value is in; without the weights that stand there for a while. */
static Val graph_inputs(Call *call)
{
    Val given = call->args[0];
    if (given.kind != VAL_REGION && !(node_argument(call) && graph_has(call->graph, given.id, NODE_ATTACHED)))
        return UNKNOWN;
    RegionId region = given.kind == VAL_REGION ? given.id : call->graph->infos[given.id].region;
    const IdVec *values = &graph_region(call->graph, region)->inputs;
    size_t count = values->count;
    while (count && ports_is_thawed(call->graph, values->items[count - 1]))
        count--;
    return list_of_nodes(call, values->items, count);
}

/* False if the argument is unknown, or after a fault. */
static bool is_graph_argument(Call *call)
{
    Val given = call->args[0];
    if (given.kind != VAL_REGION && given.kind != VAL_UNKNOWN)
        call_misuse(call, "a graph", given);
    return given.kind == VAL_REGION;
}

static Val graph_outputs(Call *call)
{
    if (!is_graph_argument(call))
        return UNKNOWN;
    NodeId result = graph_region(call->graph, call->args[0].id)->result;
    return list_of_nodes(call, graph_operands(call->graph, result), graph_arity(call->graph, result));
}

/* The outer values that a nested graph reads. */
static Val captures(Call *call)
{
    if (!is_graph_argument(call))
        return UNKNOWN;
    IdVec reads = {0};
    graph_push_region_reads(call->graph, call->args[0].id, &reads);
    Val list = list_of_nodes(call, reads.items, reads.count);
    vec_free(call->graph->heap, &reads);
    return list;
}

static void find_nodes(Graph *graph, RegionId id, OpId op, IdVec *found)
{
    const Region *region = graph_region(graph, id);
    if (!region || region->kind == REGION_FREED)
        return;
    graph_each_node (node, graph, id)
        if (graph_op(graph, node) == op)
            vec_push(graph->heap, found, node);
}

/* Those of a nested graph that have an operator, or those of all graphs that have the given one; in order. */
static Val nodes(Call *call)
{
    Graph *graph = call->graph;
    Val given = call->args[0];
    IdVec found = {0};
    if (given.kind == VAL_OP) {
        for (RegionId id = 0; id < graph->regions.count; id++)
            find_nodes(graph, id, given.id, &found);
        call->work += graph->node_count;
    } else if (is_graph_argument(call)) {
        graph_each_node (node, graph, given.id)
            if (graph_op(graph, node) >= OP_FIRST)
                vec_push(graph->heap, &found, node);
    } else {
        return UNKNOWN;
    }
    Val list = list_of_nodes(call, found.items, found.count);
    vec_free(call->graph->heap, &found);
    return list;
}

static Val feeds(Call *call)
{
    NodeId value = node_argument(call);
    if (!value || !call->graph->links || !graph_has(call->graph, value, NODE_ATTACHED))
        return UNKNOWN;
    if (call->args[1].kind != VAL_OP)
        return call_misuse(call, "an operator", call->args[1]);
    return val_bool(downstream_has(call->graph, graph_producer(call->graph, value), call->args[1].id));
}

static Val is_pure(Call *call)
{
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    return val_bool(graph_is_pure(call->graph, value));
}

static Val is_impossible(Call *call)
{
    NodeId value = node_argument(call);
    if (!value)
        return UNKNOWN;
    Graph *graph = call->graph;
    NodeId node = graph_producer(graph, value);
    return val_bool(graph_op_of(graph, node)->flags & OP_IN_DIALECT && graph->dialect &&
                    graph->dialect->is_impossible && graph->dialect->is_impossible(graph, node));
}

static Val opset(Call *call)
{
    Val domain = call->count ? call->args[0] : val_string(str_of(""));
    if (!call_string(call, &domain))
        return UNKNOWN;
    bool is_own = !val_text(domain).length;
    call->has_read_version |= is_own;
    if (is_own && call->assumed_version)
        return val_int(call->assumed_version);
    return val_int(graph_domain_version(call->graph, val_text(domain)));
}

const Builtin builtin_places[] = {
    {"captures", captures, 1, 1, READS_GRAPH | READS_USES | READS_NESTED},
    {"feeds", feeds, 2, 2, READS_GRAPH | READS_USES},
    {"graph_inputs", graph_inputs, 1, 1, READS_GRAPH | READS_NESTED},
    {"graph_outputs", graph_outputs, 1, 1, READS_GRAPH | READS_USES | READS_NESTED},
    {"group_of", group_of, 1, 1, READS_GRAPH},
    {"inputs", inputs, 1, 1, READS_GRAPH | READS_USES},
    {"is_output", is_output, 1, 1, READS_GRAPH | READS_USES},
    {"is_impossible", is_impossible, 1, 1, READS_GRAPH | READS_TYPES},
    {"is_pure", is_pure, 1, 1, READS_GRAPH | READS_USES | READS_NESTED},
    {"is_supported", is_supported, 1, 1, READS_GRAPH},
    {"name", name, 1, 1, READS_GRAPH | READS_USES},
    {"node_name", node_name, 1, 1, READS_GRAPH | READS_USES},
    {"operator", operator_of, 1, 1, READS_GRAPH | READS_USES},
    {"nodes", nodes, 1, 1, READS_GRAPH | READS_USES | READS_NESTED},
    {"opset", opset, 0, 1, READS_GRAPH},
    {"output_index", output_index, 1, 1, READS_GRAPH},
    {"outputs", outputs, 1, 1, READS_GRAPH},
    {"parent", parent, 1, 1, READS_GRAPH},
    {"single_use", single_use, 1, 1, READS_GRAPH | READS_USES},
    {"users", users, 1, 1, READS_GRAPH | READS_USES},
    {"uses", uses, 1, 1, READS_GRAPH | READS_USES},
    {0},
};
