/* The blocks of graph text. */
#include "formats/text/reader.h"
#include "graph/blocks.h"
#include "graph/ir.h"

static BlockId find_block(Reader *reader, const Expr *name)
{
    Graph *graph = reader->graph;
    if (!graph->is_ir) {
        reader_failed(reader, name->span, "only compiler IR has blocks");
        diag_help(reader->diags, "start the text with `use " IR_NAME "`");
        return NO_BLOCK;
    }
    uint32_t *block = strmap_at(graph->heap, &reader->scope->blocks, reader_name(reader, name));
    if (!*block)
        *block = blocks_declare(graph, reader->scope->region);
    while (reader->block_spans.count <= *block)
        vec_push(graph->heap, &reader->block_spans, name->span);
    return *block;
}

bool reader_block(Reader *reader, const Expr *name, Val *value)
{
    *value = val_id(VAL_BLOCK, find_block(reader, name));
    return value->id != NO_BLOCK;
}

static bool read_argument(Reader *reader, BlockId block, const Expr *expr)
{
    const Expr *name = expr_untyped(expr);
    const Type *type = NULL;
    if ((name->kind != EXPR_NAME && name->kind != EXPR_OPERATOR) || expr->count > 2)
        return reader_failed(reader, expr->span, "an argument is a name, perhaps with a type: `x: i32[]`");
    NodeId argument = blocks_add_argument(reader->graph, block);
    if (name != expr && !(reader_type(reader, name->next, &type) && reader_declare(reader, argument, type, expr->span)))
        return false;
    return reader_define(reader, reader->scope, name, argument);
}

bool reader_start_block(Reader *reader, const Expr *label)
{
    Graph *graph = reader->graph;
    BlockId block = find_block(reader, label);
    if (!block)
        return false;
    if (blocks_at(graph, block)->label) {
        diag_error(reader->diags, label->span, "`^%.*s` is defined twice", STR_ARG(label->name));
        return false;
    }
    if (label->count && !graph_region(graph, reader->scope->region)->first)
        return reader_failed(reader, label->span, "the first block has no arguments but the inputs of the graph");
    NodeId node = blocks_start(graph, block);
    graph_set_name(graph, node, reader_name(reader, label));
    blocks_at(graph, block)->rank = label->span.offset;
    reader_note_span(reader, node, label->span);
    expr_each (argument, label->first) {
        if (!read_argument(reader, block, argument))
            return false;
        reader_note_span(reader, graph_region(graph, reader->scope->region)->last, label->span);
    }
    return true;
}

void reader_note_span(Reader *reader, NodeId node, Span span)
{
    while (reader->node_spans.count <= node)
        vec_push(reader->graph->heap, &reader->node_spans, span);
    reader->node_spans.items[node] = span;
}

bool reader_end_blocks(Reader *reader)
{
    Graph *graph = reader->graph;
    vec_each (entry, &reader->scope->blocks.entries) {
        if (!blocks_at(graph, entry->value)->label) {
            diag_error(reader->diags, reader->block_spans.items[entry->value], "this graph has no block `^%.*s`",
                       (int)entry->length, entry->key);
            return false;
        }
    }
    strmap_free(graph->heap, &reader->scope->blocks);
    blocks_analyse(graph, reader->scope->region);
    return true;
}

bool reader_check_blocks(Reader *reader)
{
    Graph *graph = reader->graph;
    BlockFault fault = blocks_check(graph);
    if (!fault.message)
        return true;
    Span span = reader->node_spans.items[MIN(fault.node, reader->node_spans.count - 1)];
    if (fault.operand == ANY_COUNT)
        return reader_failed(reader, span, fault.message);
    diag_error(reader->diags, span, "`%.*s` %s",
               STR_ARG(graph_name(graph, graph_operand(graph, fault.node, fault.operand))), fault.message);
    return false;
}
