/* What a model holds beside the graph that it computes. */
#include "dialects/onnx/fields.h"
#include "dialects/onnx/source.h"
#include "dialects/onnx/wire.h"
#include "formats/onnx/onnx_file.h"

static bool is_unmodelled(const Graph *graph, NodeId value)
{
    const NodeExtra *extra = graph_extra(graph, value);
    const NodeSource *source = extra->source;
    for (uint32_t i = 0; i < extra->attr_count; i++)
        if (extra->attrs[i].value.kind == VAL_OPAQUE)
            return true;
    return graph_op(graph, value) == OP_OPAQUE || (source && source->stored && !source->stored->tensor);
}

static unsigned extras_of_node(const Graph *graph, NodeId node)
{
    const NodeSource *source = graph_extra(graph, node)->source;
    unsigned extras = is_unmodelled(graph, node) ? ONNX_HAS_UNMODELLED : 0;
    if (source && source->name.length && graph_op(graph, node) >= OP_FIRST)
        extras |= ONNX_HAS_NODE_NAMES;
    return extras;
}

unsigned onnx_extras(const Graph *graph)
{
    const ModelSource *model = graph->dialect_data;
    unsigned extras = 0;
    if (wire_find(model->bytes, MODEL_DOC).length || wire_find(model->bytes, MODEL_METADATA).data)
        extras |= ONNX_HAS_METADATA;
    if (wire_find(model->bytes, MODEL_TRAINING).data)
        extras |= ONNX_HAS_TRAINING;
    for (RegionId id = 0; id < graph->regions.count; id++) {
        const Region *region = graph_region(graph, id);
        if (region->kind == REGION_FREED)
            continue;
        if (region->foreign && region->source)
            extras |= ONNX_HAS_UNMODELLED;
        vec_each (input, &region->inputs)
            extras |= extras_of_node(graph, *input);
        graph_each_node (node, graph, id)
            extras |= extras_of_node(graph, node);
    }
    return extras;
}
