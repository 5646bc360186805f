/* The syntax tree to a graph: regions, blocks, and the names of values. Blocks are read in the order of their dominator
 * tree, so a value is built before its readers. */
#include "formats/mlir/mlir.h"
#include "formats/mlir/reader.h"
#include "graph/blocks.h"
#include "graph/flow.h"
#include "graph/ir.h"

/* A few bytes can stand for a huge tensor. Beyond this, such constants stay operators. */
enum { MAX_SPLAT_BYTES = 64 << 20 };

bool mlir_fail(MlirReader *reader, Str place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag_error(reader->diags, mlir_span(reader->source, place), "%s",
               arena_vprintf(&reader->scratch, format, arguments));
    va_end(arguments);
    return false;
}

/* Names */

static bool declare(MlirReader *reader, Str name, uint32_t count)
{
    uint32_t *innermost = strmap_at(reader->graph->heap, &reader->names, name);
    const Binding *other = &reader->bindings.items[*innermost];
    if (other->scope == reader->scope) {
        mlir_fail(reader, name, "`%%%.*s` is defined twice", STR_ARG(name));
        diag_note(reader->diags, mlir_span(reader->source, other->name), "it is first defined here");
        return false;
    }
    vec_push(reader->graph->heap, &reader->bindings,
             (Binding){name, count, .hidden = *innermost, .scope = reader->scope});
    *innermost = (uint32_t)reader->bindings.count - 1;
    return true;
}

static bool declare_names(MlirReader *reader, const MlirBlock *block)
{
    mlir_each (argument, block->arguments)
        if (!declare(reader, argument->name, 1))
            return false;
    mlir_each (op, block->ops)
        mlir_each (group, op->results)
            if (!declare(reader, group->text, group->number))
                return false;
    return true;
}

static void forget_names(MlirReader *reader, size_t first)
{
    while (reader->bindings.count > first) {
        Binding binding = vec_pop(&reader->bindings);
        *strmap_at(reader->graph->heap, &reader->names, binding.name) = binding.hidden;
    }
}

/* Returns the next output. */
static uint32_t define(MlirReader *reader, Binding *binding, NodeId node, uint32_t first_output)
{
    Graph *graph = reader->graph;
    binding->node = node;
    binding->first_output = first_output;
    for (uint32_t i = 0; i < binding->count; i++) {
        Str name = binding->name;
        if (binding->count > 1)
            name = str_of(arena_printf(&graph->arena, "%.*s#%u", STR_ARG(name), i));
        graph_set_name(graph, graph_output(graph, node, first_output + i), name);
    }
    return first_output + binding->count;
}

static NodeId stand_in(MlirReader *reader, const Binding *binding, uint32_t index, const Type *type)
{
    Graph *graph = reader->graph;
    uint32_t number = (uint32_t)(binding - reader->bindings.items);
    uint64_t key = (uint64_t)(binding->name.data - reader->source->text.data) << 32 | index;
    uint32_t *input = intmap_at(graph->heap, &reader->stand_ins, key);
    if (!*input) {
        *input = graph_add_input(graph, binding->scope->region);
        graph_set_type(graph, *input, type);
        vec_push(graph->heap, &binding->scope->read_ahead, (ReadAhead){number, index});
    }
    return *input;
}

NodeId mlir_find_value(MlirReader *reader, const MlirName *operand, const Type *type)
{
    const Binding *binding = &reader->bindings.items[strmap_get(&reader->names, operand->text)];
    if (!binding->scope)
        mlir_fail(reader, operand->text, "`%%%.*s` is not defined", STR_ARG(operand->text));
    else if (operand->number >= binding->count)
        mlir_fail(reader, operand->text, "`%%%.*s` has no result %u", STR_ARG(operand->text), operand->number);
    else if (binding->node)
        return graph_output(reader->graph, binding->node, binding->first_output + operand->number);
    else if (binding->scope->may_read_ahead)
        return stand_in(reader, binding, operand->number, type);
    else
        mlir_fail(reader, operand->text, "`%%%.*s` is not defined on every path to here", STR_ARG(operand->text));
    return NO_NODE;
}

/* Blocks */

/* One of the current region. */
typedef struct Pending {
    const MlirBlock *tree;
    BlockId id;
    size_t first_binding;
} Pending;

static const MlirOp *last_op(const MlirBlock *block)
{
    const MlirOp *op = block->ops;
    while (op && op->next)
        op = op->next;
    return op;
}

/* Whether the region's outputs are to be the operands of this operator. */
static bool only_returns(MlirReader *reader, const MlirOp *op)
{
    Graph *graph = reader->graph;
    return !op->next && reader->scope->region != MAIN_REGION && !blocks_first(graph, reader->scope->region) &&
           !reader->scope->read_ahead.count && op->operands && !op->result_types && !op->regions && !op->successors &&
           graph->ops.ops.items[op_find(&graph->ops, op->name)].flags & OP_RETURNS;
}

static bool read_block(MlirReader *reader, MlirRegion *region, Pending block, bool is_first)
{
    Graph *graph = reader->graph;
    size_t binding = block.first_binding;
    if (block.id) {
        NodeId label = blocks_start(graph, block.id);
        graph_set_name(graph, label, block.tree->name);
        graph_edit_extra(graph, label)->source = block.tree;
    }
    mlir_each (argument, block.tree->arguments) {
        NodeId node = is_first ? graph_add_input(graph, reader->scope->region) : blocks_add_argument(graph, block.id);
        graph_set_type(graph, node, mlir_type(reader, argument->type));
        graph_edit_extra(graph, node)->source = argument;
        define(reader, &reader->bindings.items[binding++], node, 0);
    }
    mlir_each (op, block.tree->ops) {
        if (only_returns(reader, op)) {
            region->returns = op;
            break;
        }
        NodeId node = mlir_read_node(reader, op);
        uint32_t output = 0;
        if (!node)
            return false;
        mlir_each (group, op->results)
            output = define(reader, &reader->bindings.items[binding++], node, output);
    }
    return true;
}

static bool declare_block(MlirReader *reader, Pending *block, uint32_t rank)
{
    Graph *graph = reader->graph;
    block->id = blocks_declare(graph, reader->scope->region);
    blocks_at(graph, block->id)->rank = rank;
    if (!block->tree->ops)
        return mlir_fail(reader, block->tree->name, "this block is empty, and needs a terminator");
    if (!block->tree->name.length)
        return true;
    uint32_t *known = strmap_at(graph->heap, &reader->scope->blocks, block->tree->name);
    if (*known)
        return mlir_fail(reader, block->tree->name, "`^%.*s` is defined twice", STR_ARG(block->tree->name));
    *known = block->id;
    return true;
}

/* A successor that does not exist is reported when its branch is read. */
static DominatorTree order_blocks(MlirReader *reader, const Pending *blocks, uint32_t count)
{
    Heap *heap = reader->graph->heap;
    Flow flow = {0};
    vec_push(heap, &flow.starts, 0);
    for (uint32_t i = 0; i < count; i++) {
        const MlirOp *terminator = last_op(blocks[i].tree);
        mlir_each (name, terminator ? terminator->successors : NULL)
            if (strmap_get(&reader->scope->blocks, name->text))
                vec_push(heap, &flow.targets, strmap_get(&reader->scope->blocks, name->text) - blocks[0].id);
        vec_push(heap, &flow.starts, (uint32_t)flow.targets.count);
    }
    DominatorTree tree = flow_dominators(&reader->scratch, &flow);
    flow_free(heap, &flow);
    return tree;
}

static bool read_blocks(MlirReader *reader, MlirRegion *region)
{
    uint32_t count = 0;
    mlir_each (block, region->blocks)
        count++;
    Pending *blocks = arena_new(&reader->scratch, Pending, count), *next = blocks;
    mlir_each (block, region->blocks) {
        *next = (Pending){block, .first_binding = reader->bindings.count};
        if (!declare_names(reader, block) || (count > 1 && !declare_block(reader, next, (uint32_t)(next - blocks))))
            return false;
        next++;
    }
    reader->scope->may_read_ahead = true;
    if (count <= 1)
        return !count || read_block(reader, region, blocks[0], true);
    DominatorTree tree = order_blocks(reader, blocks, count);
    for (uint32_t i = 0; i < count; i++) {
        reader->scope->may_read_ahead = i >= tree.reached;
        if (!read_block(reader, region, blocks[tree.order[i]], i == 0))
            return false;
    }
    blocks_analyse(reader->graph, reader->scope->region);
    return true;
}

/* Regions */

static bool read_outputs(MlirReader *reader, MlirRegion *region)
{
    Graph *graph = reader->graph;
    uint32_t count = 0;
    const NodeId *returned = region->returns ? mlir_read_operands(reader, region->returns, &count) : NULL;
    if (region->returns && !returned)
        return false;
    NodeId *outputs = arena_new(&reader->scratch, NodeId, count + reader->scope->read_ahead.count);
    for (uint32_t i = 0; i < count; i++)
        outputs[i] = returned[i];
    vec_each (read, &reader->scope->read_ahead) {
        const Binding *binding = &reader->bindings.items[read->binding];
        outputs[count++] = graph_output(graph, binding->node, binding->first_output + read->index);
    }
    graph_set_outputs(graph, reader->scope->region, outputs, count);
    return true;
}

bool mlir_read_region(MlirReader *reader, MlirRegion *tree, RegionId region)
{
    MlirScope *outer = reader->scope, scope = {region, .depth = outer ? outer->depth + 1 : 0};
    if (scope.depth >= MAX_NESTING)
        return mlir_fail(reader, tree->opening, "regions are nested more than %d deep", MAX_NESTING - 1);
    ArenaMark mark = arena_mark(&reader->scratch);
    size_t first_binding = reader->bindings.count;
    graph_region(reader->graph, region)->source = tree;
    reader->scope = &scope;
    bool is_read = read_blocks(reader, tree) && read_outputs(reader, tree);
    reader->scope = outer;
    forget_names(reader, first_binding);
    strmap_free(reader->graph->heap, &scope.blocks);
    vec_free(reader->graph->heap, &scope.read_ahead);
    arena_rewind(&reader->scratch, mark);
    return is_read;
}

/* The file */

/* The list has the last first, and an alias may stand for an earlier one. */
static bool read_aliases(MlirReader *reader)
{
    Heap *heap = reader->graph->heap;
    Vec(const MlirAttribute *) aliases = {0};
    mlir_each (alias, reader->file->aliases)
        vec_push(heap, &aliases, alias);
    bool is_read = true;
    while (is_read && aliases.count) {
        const MlirAttribute *alias = vec_pop(&aliases);
        uint32_t meant = strmap_get(&reader->aliases, alias->text),
                 *index = strmap_at(heap, &reader->aliases, alias->key);
        Str text = meant ? reader->alias_texts.items[meant] : alias->text;
        if (*index)
            is_read = mlir_fail(reader, alias->key, "`%.*s` is defined twice", STR_ARG(alias->key));
        *index = (uint32_t)reader->alias_texts.count;
        vec_push(heap, &reader->alias_texts, text);
    }
    vec_free(heap, &aliases);
    return is_read;
}

static bool check_blocks(MlirReader *reader)
{
    BlockFault fault = blocks_check(reader->graph);
    if (!fault.message)
        return true;
    const MlirOp *op = graph_extra(reader->graph, fault.node)->source;
    if (fault.operand == ANY_COUNT)
        return mlir_fail(reader, op->name, "%s", fault.message);
    const MlirName *operand = op->operands;
    while (fault.operand--)
        operand = operand->next;
    return mlir_fail(reader, operand->text, "`%%%.*s` %s", STR_ARG(operand->text), fault.message);
}

static void close_reader(MlirReader *reader)
{
    Heap *heap = reader->graph->heap;
    arena_free(&reader->scratch);
    vec_free(heap, &reader->bindings);
    vec_free(heap, &reader->types);
    vec_free(heap, &reader->key_names);
    vec_free(heap, &reader->alias_texts);
    strmap_free(heap, &reader->names);
    strmap_free(heap, &reader->type_index);
    strmap_free(heap, &reader->keys);
    strmap_free(heap, &reader->aliases);
    intmap_free(heap, &reader->stand_ins);
    intmap_free(heap, &reader->namesakes);
    intmap_free(heap, &reader->constant_kinds);
}

bool mlir_read(Graph *graph, const Source *source, Diags *diags)
{
    MlirFile *file = mlir_parse(&graph->arena, source, diags);
    if (!file)
        return false;
    MlirReader reader = {graph, source, diags, file, {.heap = graph->heap}, .spare_bytes = MAX_SPLAT_BYTES};
    vec_push(graph->heap, &reader.bindings, (Binding){0});
    vec_push(graph->heap, &reader.types, NULL);
    vec_push(graph->heap, &reader.key_names, NULL);
    vec_push(graph->heap, &reader.alias_texts, (Str){0});
    graph->path = source->path;
    graph->dialect_data = file;
    ir_enable(graph);
    bool is_read = read_aliases(&reader) &&
                   mlir_read_region(&reader, &file->top, graph_add_region(graph, REGION_MAIN, MAIN_REGION));
    if (is_read)
        graph_finish(graph);
    is_read = is_read && check_blocks(&reader);
    close_reader(&reader);
    return is_read;
}
