#include "dialects/onnx/source.h"

#include "base/hash.h"
#include "dialects/onnx/fields.h"
#include "dialects/onnx/wire.h"

const OpSource *source_of_op(const Graph *graph, OpId op)
{
    const ModelSource *model = graph->dialect_data;
    if (!model || op >= model->ops.count || !model->ops.items[op].type.length)
        return NULL;
    return &model->ops.items[op];
}

Str source_domain(Str name)
{
    return str_is(name, "ai.onnx") || !name.length ? str_of("") : name;
}

Domain source_import(Str message)
{
    Domain domain = {str_of(""), 0};
    Field field;
    for (Wire wire = wire_of(message); wire_next(&wire, &field);) {
        if (field.number == OPSET_DOMAIN && field.type == WIRE_BYTES)
            domain.name = source_domain(field.bytes);
        else if (field.number == OPSET_VERSION && field.type == WIRE_VARINT)
            domain.version = (int64_t)field.integer;
    }
    return domain;
}

bool source_lists_initializers(int64_t ir_version)
{
    return ir_version >= 1 && ir_version <= 3;
}

uint64_t source_fingerprint(const Graph *graph)
{
    uint64_t hash = 0;
    for (NodeId node = 1; node < graph->node_count; node++) {
        if (!graph_has(graph, node, NODE_ATTACHED))
            continue;
        const NodeInfo *info = &graph->infos[node];
        hash = hash_mix(hash, (uint64_t)node << 32 | graph_op(graph, node));
        hash = hash_mix(hash, (uint64_t)info->region << 32 | info->next);
        hash = hash_mix(hash, (uintptr_t)info->name);
        for (uint32_t i = 0; i < graph_arity(graph, node); i++)
            hash = hash_mix(hash, graph_operand(graph, node, i));
    }
    return hash | 1;
}
