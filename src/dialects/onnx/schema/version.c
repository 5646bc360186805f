#include "dialects/onnx/schema/version.h"

#include "dialects/onnx/schema/build.h"
#include "dialects/onnx/source.h"

/* The reader has made unknown operators of those that the file's opset lacked. */
static void declare_if_added(Graph *graph, OpId id, int64_t version)
{
    Op *op = &graph->ops.ops.items[id];
    const SchemaOp *known = schema_op(op);
    const OpSource *source = source_of_op(graph, id);
    if (known && !known->domain && !(op->flags & OP_IN_DIALECT) && schema_at(known, version) &&
        !(source && source->function))
        graph_describe_op(graph->dialect, op);
}

void version_set(Graph *graph, int64_t version)
{
    graph_set_domain(graph, (Str){0}, version);
    for (OpId id = OP_FIRST; id < graph->ops.ops.count; id++)
        declare_if_added(graph, id, version);
}

int64_t version_needed(Graph *graph, Arena *scratch, const NodeSpec *spec)
{
    const SchemaOp *op = schema_op(&graph->ops.ops.items[spec->op]);
    int64_t own = graph_version(graph), needed = 0;
    for (uint32_t i = 0; op && !op->domain && own && !needed && i < op->versions.count; i++) {
        int64_t since = schema_versions[op->versions.first + i].since;
        if (since <= own)
            continue;
        const char *why;
        const Op as_it_is = graph->ops.ops.items[spec->op];
        graph_set_domain(graph, (Str){0}, since);
        declare_if_added(graph, spec->op, since);
        NodeId draft = build_node(graph, scratch, spec, &why);
        graph_set_domain(graph, (Str){0}, own);
        graph->ops.ops.items[spec->op] = as_it_is;
        needed = draft ? since : 0;
        graph_release(graph, draft);
    }
    return needed;
}

int64_t version_newest(void)
{
    return schema_domains[0].newest;
}
