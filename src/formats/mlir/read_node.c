/* One operator to one node. */
#include "formats/mlir/reader.h"
#include "graph/blocks.h"
#include "graph/ir.h"
#include "graph/signature.h"

/* `successors`, `regions`, `to`, and properties that are no dictionary. */
enum { ADDED_ATTRIBUTES = 4 };

static uint32_t count_names(const MlirName *names)
{
    uint32_t count = 0;
    mlir_each (name, names)
        count++;
    return count;
}

NodeId *mlir_read_operands(MlirReader *reader, const MlirOp *op, uint32_t *count)
{
    *count = count_names(op->operands);
    if (*count != count_names(op->input_types)) {
        mlir_fail(reader, op->signature, "the operator has %u operand%s, but this has types for %u", *count,
                  plural_s(*count), count_names(op->input_types));
        return NULL;
    }
    NodeId *operands = arena_take(&reader->scratch, *count, sizeof(NodeId)), *next = operands;
    const MlirName *written = op->input_types;
    for (const MlirName *operand = op->operands; operand && written; operand = operand->next, written = written->next) {
        const Type *type = mlir_type(reader, written->text);
        *next = mlir_find_value(reader, operand, type);
        if (!*next)
            return NULL;
        const Type *own = graph_type(reader->graph, *next++);
        /* One opaque type may have several spellings. */
        if (own != type && !(own->spelling && type->spelling) && !type_equal(own, type)) {
            mlir_fail(reader, written->text, "`%%%.*s` was defined with another type", STR_ARG(operand->text));
            return NULL;
        }
    }
    return operands;
}

/* Whatever the dialect, a constant is called so, and has only its value. */
static bool is_constant(const MlirOp *op)
{
    const MlirAttribute *value = op->entries;
    if (!value || value->next || op->operands || op->regions || op->successors || !op->result_types ||
        op->result_types->next)
        return false;
    return (str_is(value->key, "value") || str_is(value->key, "values")) &&
           (str_ends_with(op->name, str_of(".constant")) || str_ends_with(op->name, str_of(".const")) ||
            str_ends_with(op->name, str_of(".Constant")));
}

/* NO_NODE if the engine has no such constants. */
static NodeId draft_constant(MlirReader *reader, const MlirOp *op, OpId id)
{
    Graph *graph = reader->graph;
    const Type *type = mlir_type(reader, op->result_types->text);
    const Type *own = op->entries->type.length ? mlir_type(reader, op->entries->type) : type;
    if (!type_equal(own, type) && !(own->dtype == DTYPE_INDEX && type->dtype == DTYPE_I64 && !own->rank && !type->rank))
        return NO_NODE;
    Tensor *tensor = op->entries->text.length ? mlir_tensor(reader, op->entries->text, type) : NULL;
    if (!tensor)
        return NO_NODE;
    if (!(*intmap_at(graph->heap, &reader->constant_kinds,
                     (uint64_t)id << 32 | type->dtype << 1 | (type->rank || type->spelling)))++)
        vec_push(graph->heap, &reader->file->constants, (MlirConstant){op, type});
    NodeId constant = graph_draft_constant(graph, tensor);
    graph->infos[constant].type = type;
    return constant;
}

static const char *key_name(MlirReader *reader, Str key)
{
    Graph *graph = reader->graph;
    uint32_t *index = strmap_at(graph->heap, &reader->keys, mlir_unquoted(key));
    if (!*index) {
        *index = (uint32_t)reader->key_names.count;
        vec_push(graph->heap, &reader->key_names, arena_str(&graph->arena, mlir_unquoted(key)).data);
    }
    return reader->key_names.items[*index];
}

static bool read_successors(MlirReader *reader, const MlirOp *op, Val *list)
{
    uint32_t count = count_names(op->successors);
    Val *items = arena_new(&reader->graph->arena, Val, count);
    *list = val_list(items, count);
    mlir_each (name, op->successors) {
        *items = val_id(VAL_BLOCK, strmap_get(&reader->scope->blocks, name->text));
        if (!items++->id)
            return mlir_fail(reader, name->text, "this region has no block `^%.*s` to jump to", STR_ARG(name->text));
    }
    return true;
}

static bool read_regions(MlirReader *reader, const MlirOp *op, Val *list)
{
    Graph *graph = reader->graph;
    uint32_t count = 0;
    mlir_each (region, op->regions)
        count++;
    Val *items = arena_new(&graph->arena, Val, count);
    *list = val_list(items, count);
    mlir_each (region, op->regions) {
        *items = val_id(VAL_REGION, graph_add_region(graph, REGION_NESTED, reader->scope->region));
        if (!mlir_read_region(reader, region, items++->id))
            return false;
    }
    return true;
}

static bool read_attributes(MlirReader *reader, const MlirOp *op, NodeId draft)
{
    Graph *graph = reader->graph;
    const Signature *signature = signature_of(graph, draft);
    uint32_t count = 0, most = ADDED_ATTRIBUTES;
    mlir_each (entry, op->entries)
        most++;
    Attr *attrs = arena_take(&reader->scratch, most, sizeof(Attr));
    if (signature && signature->has_result_key && type_dtype(graph_type(graph, draft)))
        attrs[count++] = (Attr){RESULT_TYPE_KEY, val_dtype(graph_type(graph, draft)->dtype), NULL};
    if (op->successors) {
        attrs[count] = (Attr){.name = SUCCESSORS_KEY};
        if (!read_successors(reader, op, &attrs[count++].value))
            return false;
    }
    if (op->properties.length && !(op->entries && op->entries->is_property) && !str_is(op->properties, "<{}>"))
        attrs[count++] = (Attr){MLIR_PROPERTIES_KEY, {VAL_TYPE, .type = mlir_type(reader, op->properties)}, NULL};
    bool is_branch = graph_op_of(graph, draft)->flags & OP_BRANCH;
    mlir_each (entry, op->entries)
        if (!is_branch || !ir_counts_inputs(entry->key))
            attrs[count++] = (Attr){key_name(reader, entry->key), mlir_attribute(reader, entry), entry};
    if (op->regions) {
        attrs[count] = (Attr){.name = REGIONS_KEY};
        if (!read_regions(reader, op, &attrs[count++].value))
            return false;
    }
    graph_set_attrs(graph, draft, arena_copy(&graph->arena, attrs, count, sizeof(Attr)), count);
    return true;
}

static NodeId draft_operator(MlirReader *reader, const MlirOp *op, OpId id, const NodeId *operands, uint32_t count)
{
    Graph *graph = reader->graph;
    const Type **types = arena_take(&reader->scratch, count, sizeof(const Type *));
    for (uint32_t i = 0; i < count; i++)
        types[i] = graph_type(graph, operands[i]);
    const Type *result = op->result_types ? mlir_type(reader, op->result_types->text) : NULL;
    const Op *declared = &graph->ops.ops.items[id];
    bool is_typed = declared->signature && declared->signature->result != UNTYPED;
    bool has_results =
        is_typed ? count_names(op->result_types) == 1 : !(declared->flags & OP_BRANCH && (result || op->regions));
    id = ir_fitting_operator(graph, &reader->namesakes, id, types, has_results ? count : ANY_COUNT, result);
    if (!id) {
        mlir_fail(reader, op->name, "there are too many different operators");
        return NO_NODE;
    }
    NodeId draft = graph_draft(graph, id, operands, count);
    graph_set_output_count(graph, draft, count_names(op->result_types));
    uint32_t index = 0;
    mlir_each (type, op->result_types)
        graph_set_type(graph, graph_output(graph, draft, index++),
                       type == op->result_types ? result : mlir_type(reader, type->text));
    return read_attributes(reader, op, draft) ? draft : NO_NODE;
}

static bool check_results(MlirReader *reader, const MlirOp *op)
{
    uint64_t count = 0;
    mlir_each (group, op->results)
        count += group->number;
    if (count == count_names(op->result_types) || !op->results)
        return true;
    return mlir_fail(reader, op->signature, "the operator has %llu result%s, but this has types for %u",
                     (unsigned long long)count, plural_s(count), count_names(op->result_types));
}

NodeId mlir_read_node(MlirReader *reader, const MlirOp *op)
{
    Graph *graph = reader->graph;
    ArenaMark mark = arena_mark(&reader->scratch);
    uint32_t count;
    const NodeId *operands = check_results(reader, op) ? mlir_read_operands(reader, op, &count) : NULL;
    if (!operands)
        return NO_NODE;
    OpId id = op->name.length ? graph_intern_op(graph, op->name) : 0;
    if (!id) {
        mlir_fail(reader, op->name,
                  op->name.length ? "there are too many different operators" : "an operator needs a name");
        return NO_NODE;
    }
    NodeId draft = is_constant(op) ? draft_constant(reader, op, id) : NO_NODE;
    if (!draft)
        draft = draft_operator(reader, op, id, operands, count);
    arena_rewind(&reader->scratch, mark);
    if (!draft)
        return NO_NODE;
    NodeExtra *extra = graph_edit_extra(graph, draft);
    extra->source = extra->metadata = op;
    return graph_append(graph, reader->scope->region, draft);
}
