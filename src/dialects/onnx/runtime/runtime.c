#include "dialects/onnx/runtime/runtime.h"

#include <stdlib.h>

#include "dialects/onnx/runtime/table.h"
#include "dialects/onnx/schema/facts.h"
#include "dialects/onnx/source.h"
#include "graph/uses.h"

enum { PORT_BITS = 16, MAX_READERS = 8 };

#define ANY_TYPE (~(TypeSet)0)

static int64_t version_of(const Graph *graph, const char *name)
{
    const char *separator = strstr(name, "::");
    if (!separator)
        return graph_version(graph);
    return graph_domain_version(graph, (Str){name, (size_t)(separator - name)});
}

/* NULL for an operator that the runtime has never heard of, at this version. */
static const RuntimeOp *find_op(const Graph *graph, const char *name)
{
    int64_t version = version_of(graph, name);
    size_t low = 0, high = runtime_op_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = (unsigned char)runtime_ops[middle].name[0] - (unsigned char)name[0];
        if (order == 0)
            order = strcmp(runtime_ops[middle].name, name);
        if (order < 0 || (order == 0 && runtime_ops[middle].since <= version))
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || strcmp(runtime_ops[low - 1].name, name) != 0)
        return NULL;
    return &runtime_ops[low - 1];
}

static const RuntimeOp *op_of(const Graph *graph, NodeId node)
{
    const OpSource *source = source_of_op(graph, graph_op(graph, node));
    if (graph_op(graph, node) < OP_FIRST || (source && source->function))
        return NULL;
    return find_op(graph, graph_op_of(graph, node)->name.data);
}

static bool meets(Graph *graph, NodeId node, const RuntimeConstraint *constraint)
{
    for (uint32_t i = 0; i < MIN(graph_arity(graph, node), PORT_BITS); i++) {
        NodeId input = graph_operand(graph, node, i);
        if (input && constraint->inputs >> i & 1 && !schema_allows(constraint->types, graph_type(graph, input)))
            return false;
    }
    for (uint32_t i = 0; i < MIN(graph_output_count(graph, node), PORT_BITS); i++)
        if (constraint->outputs >> i & 1 &&
            !schema_allows(constraint->types, graph_type(graph, graph_output(graph, node, i))))
            return false;
    return true;
}

/* The inputs that a constraint names share one type, so any of them that is known tells it. */
static TypeSet bound_types(Graph *graph, NodeId node, const RuntimeConstraint *constraint)
{
    for (uint32_t i = 0; i < MIN(graph_arity(graph, node), PORT_BITS); i++) {
        NodeId input = graph_operand(graph, node, i);
        if (!input || !(constraint->inputs >> i & 1))
            continue;
        DType dtype = type_dtype(graph_type(graph, input));
        if (dtype)
            return (TypeSet)1 << dtype;
    }
    return constraint->types;
}

/* The types that an input may have in the kernels that fit what is known of the node. None, if no kernel does. */
static TypeSet accepted(Graph *graph, NodeId node, const RuntimeOp *op, uint32_t input)
{
    TypeSet types = 0;
    for (uint32_t i = 0; i < op->kernels.count; i++) {
        SchemaRun kernel = runtime_kernels[op->kernels.first + i];
        TypeSet own = ANY_TYPE;
        for (uint32_t j = 0; j < kernel.count && own; j++) {
            const RuntimeConstraint *constraint = &runtime_constraints[kernel.first + j];
            if (!meets(graph, node, constraint))
                own = 0;
            else if (input < PORT_BITS && constraint->inputs >> input & 1)
                own = bound_types(graph, node, constraint);
        }
        types |= own;
    }
    return types;
}

/* The types with which the nodes that read a value now can run. */
static TypeSet accepted_by_readers(Graph *graph, NodeId value)
{
    TypeSet types = ANY_TYPE;
    int readers = 0;
    graph_each_use (use, graph, value) {
        const RuntimeOp *op = op_of(graph, graph_user(graph, use));
        if (op)
            types &= accepted(graph, graph_user(graph, use), op, graph_use_index(graph, use));
        if (++readers == MAX_READERS)
            break;
    }
    return types;
}

/* In a model, a value whose dtype is not known may have any that it runs with. Graph text may just leave it open. */
static bool is_doubtful(Graph *graph, NodeId node, const RuntimeOp *op)
{
    for (uint32_t i = 0; graph->dialect_data && graph->links && i < MIN(graph_arity(graph, node), PORT_BITS); i++) {
        NodeId input = graph_operand(graph, node, i);
        if (!input)
            continue;
        const Type *type = graph_type(graph, input);
        if ((type && (type->dtype || type->kind != TYPE_TENSOR)) ||
            !graph_has(graph, graph_producer(graph, input), NODE_ATTACHED))
            continue;
        TypeSet possible = accepted_by_readers(graph, input);
        if (possible != ANY_TYPE && possible & ~accepted(graph, node, op, i))
            return true;
    }
    return false;
}

KernelStatus runtime_kernel(Graph *graph, NodeId node)
{
    const RuntimeOp *op = op_of(graph, node);
    const Schema *standard = schema_of(graph, graph_op(graph, node));
    if (standard && graph_version(graph) > runtime_newest_opset)
        return KERNEL_LACKING;
    if (!op)
        return standard ? KERNEL_LACKING : KERNEL_FOREIGN;
    if (!accepted(graph, node, op, 0))
        return KERNEL_LACKING;
    return is_doubtful(graph, node, op) ? KERNEL_DOUBTFUL : KERNEL_FOUND;
}

bool runtime_copies(Graph *graph, const Type *type)
{
    const RuntimeOp *op = find_op(graph, "Identity");
    for (uint32_t i = 0; op && i < op->kernels.count; i++)
        if (schema_allows(runtime_constraints[runtime_kernels[op->kernels.first + i].first].types, type))
            return true;
    return !op;
}

static int compare_ops(const void *name, const void *row)
{
    return strcmp(name, ((const RuntimeAttributes *)row)->op);
}

bool runtime_lacks_attribute(const Graph *graph, NodeId node)
{
    const Op *op = graph_op_of(graph, node);
    if (op->flags & OP_IN_DIALECT)
        return false;
    const RuntimeAttributes *known =
        bsearch(op->name.data, runtime_attributes, runtime_attributes_count, sizeof *known, compare_ops);
    const NodeExtra *extra = graph_extra(graph, node);
    for (uint32_t i = 0; known && i < extra->attr_count; i++)
        if (!facts_is_among(str_of(extra->attrs[i].name), known->names))
            return true;
    return false;
}
