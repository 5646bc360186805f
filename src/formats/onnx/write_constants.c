/* Whether a constant is written as an initializer or as a Constant node. */
#include "formats/onnx/emitter.h"
#include "graph/uses.h"

bool emit_is_at_home(const Emitter *emitter, const Frame *frame, NodeId value, Str name)
{
    const TensorSource *source = emit_stored(emitter->graph, value).source;
    return source && source->home && source->home == frame->source && str_equal(source->name, name);
}

bool emit_is_vague_output(const Emitter *emitter, const Frame *frame, NodeId value)
{
    Graph *graph = emitter->graph;
    if (!graph_constant(graph, value))
        return false;
    graph_track(graph);
    uint32_t as_output = 0;
    bool is_vague = false;
    graph_each_use (use, graph, value) {
        if (graph_user(graph, use) != frame->region->result)
            continue;
        const RegionOutput *output = &frame->region->outputs[graph_use_index(graph, use)];
        if (emit_is_at_home(emitter, frame, value, output->name))
            return false;
        is_vague |= (output->declared || output->source) && type_count(output->declared) < 0;
        as_output++;
    }
    return is_vague && as_output < graph_use_count(graph, value);
}

bool emit_is_initializer(const Emitter *emitter, const Frame *frame, NodeId value)
{
    OpId op = graph_op(emitter->graph, value);
    if ((op != OP_CONST && op != OP_OPAQUE) || frame->region->kind == REGION_FUNCTION)
        return false;
    const NodeSource *source = graph_extra(emitter->graph, value)->source;
    if ((source && source->constant) || (!source && op == OP_OPAQUE))
        return false;
    if (emit_is_vague_output(emitter, frame, value) &&
        schema_constant_holds(emitter->opset, graph_constant(emitter->graph, value)->dtype))
        return false;
    /* A nested graph cannot be given more inputs. */
    return !frame->parent || !source_lists_initializers(emitter->ir_version) ||
           emit_is_at_home(emitter, frame, value, graph_name(emitter->graph, value));
}
