/* Opset imports: those of the file, and those that new nodes need. */
#include "dialects/onnx/wire.h"
#include "formats/onnx/emitter.h"

static void note(Emitter *emitter, UsedOps *used, OpId op, bool is_new)
{
    if (!used->marks[op])
        vec_push(emitter->heap, &used->ops, op);
    used->marks[op] |= USED;
    if (is_new)
        used->marks[op] |= USED_BY_NEW_NODE;
}

void emit_note_op(Emitter *emitter, const Frame *frame, OpId op, bool is_new)
{
    if (frame->in_function)
        note(emitter, &emitter->function_ops, op, is_new);
    if (!frame->in_function || is_new)
        note(emitter, &emitter->model_ops, op, is_new);
}

OpSource emit_spelling(const Emitter *emitter, OpId op)
{
    const OpSource *source = source_of_op(emitter->graph, op);
    if (source)
        return *source;
    Str name = emitter->graph->ops.ops.items[op].name;
    const char *separator = strstr(name.data, "::");
    if (!separator)
        return (OpSource){.domain = str_of(""), .type = name};
    const char *type = separator + 2, *colon = strchr(type, ':');
    Str domain = source_domain((Str){name.data, (size_t)(separator - name.data)});
    if (!colon)
        return (OpSource){.domain = domain, .type = str_of(type)};
    return (OpSource){.domain = domain, .type = {type, (size_t)(colon - type)}, .overload = str_of(colon + 1)};
}

static void emit_import(Emitter *emitter, uint32_t field, Str domain, int64_t version)
{
    OpenMessage message = encoder_open(&emitter->out, field);
    encoder_bytes(&emitter->out, OPSET_DOMAIN, domain);
    encoder_integer(&emitter->out, OPSET_VERSION, version);
    encoder_close(&emitter->out, message);
}

/* `owner` is the model or the function as the file had it, if it did. */
static void emit_missing(Emitter *emitter, uint32_t field, Str owner, const UsedOps *used)
{
    StrMap imported = {0};
    Field import;
    for (Wire wire = wire_of(owner); wire_next(&wire, &import);)
        if (import.number == field)
            *strmap_at(emitter->heap, &imported, source_import(import.bytes).name) = 1;
    vec_each (op, &used->ops) {
        Str domain = emit_spelling(emitter, *op).domain;
        int64_t version = graph_domain_version(emitter->graph, domain);
        bool is_wanted = used->marks[*op] & USED_BY_NEW_NODE || (version && field == MODEL_OPSET);
        if (is_wanted && !(*strmap_at(emitter->heap, &imported, domain))++)
            emit_import(emitter, field, domain, domain.length ? MAX(version, 1) : emitter->opset);
    }
    strmap_free(emitter->heap, &imported);
}

static void emit_raised_opsets(Emitter *emitter)
{
    Field import;
    for (Wire wire = wire_of(emitter->model->bytes); wire_next(&wire, &import);) {
        if (import.number == MODEL_TRAINING)
            emit_fail(emitter, "the opset cannot be raised, since the model holds graphs for training");
        else if (import.number == MODEL_OPSET && source_import(import.bytes).name.length)
            encoder_bytes(&emitter->out, MODEL_OPSET, import.bytes);
        else if (import.number == MODEL_OPSET)
            emit_import(emitter, MODEL_OPSET, str_of(""), emitter->opset);
    }
}

void emit_model_opsets(Emitter *emitter)
{
    if (emitter->is_raised)
        emit_raised_opsets(emitter);
    if (!emitter->model)
        note(emitter, &emitter->model_ops, emitter->identity, true);
    /* Before IR version 3 there were no imports. */
    if (emitter->ir_version >= 3)
        emit_missing(emitter, MODEL_OPSET, emitter->model ? emitter->model->bytes : (Str){0}, &emitter->model_ops);
}

/* Rules build for the model's version, which the function must then import if its own gives another operator. */
static bool is_outgrown(const Emitter *emitter, Domain own)
{
    int64_t version = graph_domain_version(emitter->graph, own.name);
    vec_each (id, &emitter->function_ops.ops) {
        const SchemaOp *op = schema_op(&emitter->graph->ops.ops.items[*id]);
        if (op && emitter->function_ops.marks[*id] & USED_BY_NEW_NODE &&
            str_is(own.name, schema_domains[op->domain].name) && schema_at(op, own.version) != schema_at(op, version))
            return true;
    }
    return false;
}

void emit_function_opsets(Emitter *emitter, const Frame *frame)
{
    Str bytes = frame->source ? frame->source->bytes : (Str){0};
    Field import;
    for (Wire wire = wire_of(bytes); wire_next(&wire, &import);) {
        if (import.number != FUNCTION_OPSET)
            continue;
        Domain own = source_import(import.bytes);
        if (!frame->region->foreign && ((emitter->is_raised && !own.name.length) || is_outgrown(emitter, own)))
            emit_import(emitter, FUNCTION_OPSET, own.name, graph_domain_version(emitter->graph, own.name));
        else
            encoder_bytes(&emitter->out, FUNCTION_OPSET, import.bytes);
    }
    emit_missing(emitter, FUNCTION_OPSET, bytes, &emitter->function_ops);
    while (emitter->function_ops.ops.count)
        emitter->function_ops.marks[vec_pop(&emitter->function_ops.ops)] = 0;
    if (!frame->source)
        note(emitter, &emitter->model_ops, frame->region->function, true);
}
