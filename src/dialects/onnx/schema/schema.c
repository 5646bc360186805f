#include "dialects/onnx/schema/schema.h"

#include <stdlib.h>

static int compare_names(const void *key, const void *item)
{
    const Str *name = key;
    Str other = str_of(((const SchemaOp *)item)->name);
    int order = memcmp(name->data, other.data, MIN(name->length, other.length));
    return order ? order : (name->length > other.length) - (name->length < other.length);
}

uint32_t schema_find(Str name)
{
    if (!name.length)
        return 0;
    const SchemaOp *op = bsearch(&name, schema_ops, schema_op_count, sizeof *op, compare_names);
    return op ? (uint32_t)(op - schema_ops) + 1 : 0;
}

const Schema *schema_at(const SchemaOp *op, int64_t version)
{
    if (version > schema_domains[op->domain].newest)
        return NULL;
    const Schema *versions = &schema_versions[op->versions.first];
    for (uint32_t i = op->versions.count; i-- > 0;)
        if (versions[i].since <= version)
            return &versions[i];
    return NULL;
}

const Schema *schema_of(const Graph *graph, OpId id)
{
    const Op *op = &graph->ops.ops.items[id];
    const SchemaOp *known = schema_op(op);
    if (!known || !(op->flags & OP_IN_DIALECT))
        return NULL;
    return schema_at(known, graph_domain_version(graph, str_of(schema_domains[known->domain].name)));
}

const SchemaPort *schema_port(SchemaRun ports, uint32_t index)
{
    if (index < ports.count)
        return &schema_ports[ports.first + index];
    if (!ports.count)
        return NULL;
    const SchemaPort *last = &schema_ports[ports.first + ports.count - 1];
    return last->form >= PORT_VARIADIC ? last : NULL;
}

uint32_t schema_input_named(const Schema *schema, const char *name)
{
    const SchemaPort *inputs = &schema_ports[schema->inputs.first];
    for (uint32_t i = 0; i < schema->inputs.count; i++)
        if (inputs[i].name[0] == name[0] && strcmp(inputs[i].name, name) == 0)
            return i + 1;
    return 0;
}

const SchemaAttr *schema_attr_named(const Schema *schema, const char *name)
{
    const SchemaAttr *attrs = &schema_attrs[schema->attrs.first];
    for (uint32_t i = 0; i < schema->attrs.count; i++)
        if (attrs[i].name[0] == name[0] && strcmp(attrs[i].name, name) == 0)
            return &attrs[i];
    return NULL;
}

const SchemaAttr *schema_attr_of(const Graph *graph, OpId id, const char *name)
{
    const Schema *schema = schema_of(graph, id);
    return schema ? schema_attr_named(schema, name) : NULL;
}

static Val default_list(Arena *arena, const SchemaAttr *attr)
{
    Val *items = arena_new(arena, Val, sizeof attr->text);
    size_t count = 0;
    for (const char *word = attr->text; *word;) {
        size_t length = strcspn(word, " ");
        items[count++] = attr->kind == ATTR_INTS ? val_int(strtoll(word, NULL, 10)) : val_string((Str){word, length});
        word += length + (word[length] == ' ');
    }
    return val_list(items, count);
}

Val schema_default(Arena *arena, const SchemaAttr *attr)
{
    if (attr->need != NEED_DEFAULT)
        return NONE;
    switch (attr->kind) {
    case ATTR_INT: return val_int((int64_t)attr->number);
    case ATTR_FLOAT: return val_stored_float(attr->number, DTYPE_F32);
    case ATTR_STRING: return val_string(str_of(attr->text));
    case ATTR_INTS:
    case ATTR_STRINGS: return default_list(arena, attr);
    default: return NONE;
    }
}

AttrKind schema_item_kind(AttrKind kind)
{
    if (kind >= ATTR_FLOATS && kind <= ATTR_GRAPHS)
        return (AttrKind)(kind - ATTR_FLOATS + ATTR_FLOAT);
    if (kind == ATTR_SPARSE_TENSORS)
        return ATTR_SPARSE_TENSOR;
    if (kind == ATTR_TYPE_PROTOS)
        return ATTR_TYPE_PROTO;
    return kind;
}

bool schema_constant_holds(int64_t opset, DType dtype)
{
    const SchemaOp *constant = &schema_ops[schema_find(str_of("Constant")) - 1];
    const Schema *schema = schema_at(constant, MIN(opset, schema_domains[0].newest));
    return schema && schema_allows_dtype(schema_types(schema, schema_port(schema->outputs, 0)), dtype);
}

bool schema_allows(TypeSet set, const Type *type)
{
    if (type && type->kind != TYPE_TENSOR)
        return set >> (32 + type->kind) & 1;
    return !type_dtype(type) || schema_allows_dtype(set, type->dtype);
}
