/* A graph in MLIR's generic form, laid out as `mlir-opt` does. */
#include <stdlib.h>

#include "formats/mlir/mlir.h"
#include "formats/mlir/writer.h"
#include "graph/blocks.h"
#include "graph/ir.h"

static void start_line(MlirWriter *writer, uint32_t depth)
{
    for (uint32_t i = 0; i < depth; i++)
        writer_bytes(writer->out, "  ", 2);
}

static void write_after_space(Writer *out, Str text)
{
    if (text.length) {
        writer_char(out, ' ');
        writer_str(out, text);
    }
}

/* As `mlir-opt` does after a label. They may have changed. */
static bool lists_predecessors(Str comment)
{
    const char *word = comment.data + strspn(comment.data, "/ 0123456789");
    return !strncmp(word, "pred: ^", 7) || !strncmp(word, "preds: ^", 8) || str_is(comment, "// no predecessors");
}

static void write_comments(MlirWriter *writer, Str gap, uint32_t depth)
{
    const char *end = gap.data ? gap.data + gap.length : NULL;
    for (const char *start = gap.data; start != end && (start = memchr(start, '/', (size_t)(end - start)));) {
        Str comment = {start, strcspn(start, "\r\n")};
        bool follows_label = gap.data != writer->file->text.data && gap.data[-1] == ':' &&
                             !memchr(gap.data, '\n', (size_t)(start - gap.data));
        start += comment.length;
        if (follows_label && lists_predecessors(comment))
            continue;
        start_line(writer, depth);
        writer_str(writer->out, comment);
        writer_char(writer->out, '\n');
    }
}

static void write_operands(MlirWriter *writer, NodeId node, uint32_t count)
{
    writer_char(writer->out, '(');
    for (uint32_t i = 0; i < count; i++) {
        writer_text(writer->out, i ? ", " : "");
        mlir_write_use(writer, graph_operand(writer->graph, node, i));
    }
    writer_char(writer->out, ')');
}

static void write_successors(MlirWriter *writer, NodeId node)
{
    Val successors = blocks_successors(writer->graph, node);
    for (uint32_t i = 0; i < successors.count; i++) {
        writer_text(writer->out, i ? ", " : "[");
        mlir_write_label(writer, successors.items[i].id);
    }
    writer_text(writer->out, successors.count ? "]" : "");
}

static void write_signature(MlirWriter *writer, NodeId node)
{
    Graph *graph = writer->graph;
    Writer *out = writer->out;
    uint32_t count = mlir_result_count(graph, node);
    const Type *first = graph_type(graph, node);
    bool is_bare = count == 1 && !(first && first->spelling && first->spelling[0] == '(');
    writer_char(out, '(');
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        writer_text(out, i ? ", " : "");
        mlir_spell_type(writer, graph_type(graph, graph_operand(graph, node, i)));
    }
    writer_text(out, is_bare ? ") -> " : ") -> (");
    for (uint32_t i = 0; i < count; i++) {
        writer_text(out, i ? ", " : "");
        mlir_spell_type(writer, graph_type(graph, graph_output(graph, node, i)));
    }
    writer_text(out, is_bare ? "" : ")");
}

static void write_region(MlirWriter *writer, RegionId id);

typedef struct RegionList {
    MlirWriter *writer;
    bool is_open;
} RegionList;

static bool write_nested(Graph *graph, RegionId region, void *context)
{
    (void)graph;
    RegionList *list = context;
    MlirWriter *writer = list->writer;
    writer_text(writer->out, list->is_open ? ", {\n" : " ({\n");
    list->is_open = true;
    writer->depth++;
    write_region(writer, region);
    start_line(writer, --writer->depth);
    writer_char(writer->out, '}');
    return true;
}

static void write_regions(MlirWriter *writer, NodeId node)
{
    RegionList list = {writer, false};
    graph_each_nested(writer->graph, node, write_nested, &list);
    writer_text(writer->out, list.is_open ? ")" : "");
}

/* Its operands may be others, but they have the same types. */
static void write_as_read(MlirWriter *writer, NodeId node, const MlirOp *op, uint32_t operand_count)
{
    Writer *out = writer->out;
    writer_str(out, (Str){op->name.data - 1, op->name.length + 2});
    write_operands(writer, node, operand_count);
    write_successors(writer, node);
    write_after_space(out, op->properties);
    write_regions(writer, node);
    write_after_space(out, op->attributes);
    writer_text(out, " : ");
    writer_str(out, op->signature);
}

static void write_anew(MlirWriter *writer, NodeId node)
{
    Graph *graph = writer->graph;
    if (graph_op(graph, node) == OP_CONST) {
        mlir_write_constant(writer, node);
    } else {
        mlir_spell_string(writer->out, graph_op_of(graph, node)->name);
        write_operands(writer, node, graph_arity(graph, node));
        write_successors(writer, node);
        mlir_write_dictionary(writer, node, true);
        write_regions(writer, node);
        mlir_write_dictionary(writer, node, false);
    }
    writer_text(writer->out, " : ");
    write_signature(writer, node);
}

/* The comments above an operator go with the first node that stands for it. */
static void write_node(MlirWriter *writer, NodeId node)
{
    const NodeExtra *extra = graph_extra(writer->graph, node);
    const MlirOp *origin = extra->metadata;
    if (origin && origin->gap.length && !(*intmap_at(writer->graph->heap, &writer->commented, (uintptr_t)origin))++)
        write_comments(writer, origin->gap, writer->depth);
    start_line(writer, writer->depth);
    mlir_write_results(writer, node);
    if (extra->source)
        write_as_read(writer, node, extra->source, graph_arity(writer->graph, node));
    else
        write_anew(writer, node);
    if (origin)
        write_after_space(writer->out, origin->location);
    writer_char(writer->out, '\n');
}

static void write_argument(MlirWriter *writer, NodeId value, bool is_first)
{
    const MlirArgument *source = graph_extra(writer->graph, value)->source;
    writer_text(writer->out, is_first ? "(" : ", ");
    mlir_write_use(writer, value);
    writer_text(writer->out, ": ");
    if (!source) {
        mlir_spell_type(writer, graph_type(writer->graph, value));
        return;
    }
    writer_str(writer->out, source->type);
    write_after_space(writer->out, source->location);
}

static void write_entry_label(MlirWriter *writer, const Region *region)
{
    const MlirRegion *tree = region->source;
    const MlirBlock *entry = tree ? tree->blocks : NULL;
    size_t count = region->inputs.count - mlir_read_ahead(writer->graph, region);
    bool has_name = entry && entry->name.length, is_empty = !region->first && !(tree && tree->returns);
    if (!count && !has_name && !(entry && is_empty))
        return;
    if (entry)
        write_comments(writer, entry->gap, writer->depth - 1);
    start_line(writer, writer->depth - 1);
    writer_printf(writer->out, "^%.*s", STR_ARG(has_name ? entry->name : str_of("$entry")));
    for (size_t i = 0; i < count; i++)
        write_argument(writer, region->inputs.items[i], i == 0);
    writer_text(writer->out, count ? "):\n" : ":\n");
}

static void write_label(MlirWriter *writer, BlockId block)
{
    Graph *graph = writer->graph;
    const MlirBlock *source = graph_extra(graph, blocks_at(graph, block)->label)->source;
    if (source)
        write_comments(writer, source->gap, writer->depth - 1);
    start_line(writer, writer->depth - 1);
    mlir_write_label(writer, block);
    blocks_each_argument (argument, graph, block)
        write_argument(writer, argument, graph_op(graph, graph->infos[argument].previous) == OP_BLOCK);
    writer_text(writer->out, blocks_at(graph, block)->argument_count ? "):\n" : ":\n");
}

/* Up to the next label. */
static void write_nodes(MlirWriter *writer, NodeId node)
{
    Graph *graph = writer->graph;
    for (; node && graph_op(graph, node) != OP_BLOCK; node = graph->infos[node].next)
        if (graph_op(graph, node) != OP_ARGUMENT)
            write_node(writer, node);
}

typedef struct RankedBlock {
    uint32_t rank;
    BlockId id;
} RankedBlock;

static int compare_ranks(const void *left, const void *right)
{
    const RankedBlock *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void write_blocks(MlirWriter *writer, RegionId region)
{
    Graph *graph = writer->graph;
    BlockId first = blocks_first(graph, region);
    Vec(RankedBlock) others = {0};
    for (BlockId block = blocks_at(graph, first)->next; block; block = blocks_at(graph, block)->next)
        vec_push(graph->heap, &others, (RankedBlock){blocks_at(graph, block)->rank, block});
    if (others.count)
        qsort(others.items, others.count, sizeof(RankedBlock), compare_ranks);
    write_nodes(writer, graph->infos[blocks_at(graph, first)->label].next);
    vec_each (block, &others) {
        write_label(writer, block->id);
        write_nodes(writer, graph->infos[blocks_at(graph, block->id)->label].next);
    }
    vec_free(graph->heap, &others);
}

static void write_end(MlirWriter *writer, const Region *region)
{
    const MlirRegion *tree = region->source;
    uint32_t count = graph_arity(writer->graph, region->result) - mlir_read_ahead(writer->graph, region);
    if (tree && tree->returns) {
        write_comments(writer, tree->returns->gap, writer->depth);
        start_line(writer, writer->depth);
        write_as_read(writer, region->result, tree->returns, count);
        write_after_space(writer->out, tree->returns->location);
        writer_char(writer->out, '\n');
    } else if (count) {
        mlir_refuse(writer, "a region has no outputs, so an operator such as `func.return` must read them");
    }
    if (tree)
        write_comments(writer, tree->gap, writer->depth);
}

static void write_region(MlirWriter *writer, RegionId id)
{
    const Region *region = graph_region(writer->graph, id);
    size_t mark = mlir_choose_names(writer, id);
    if (id != MAIN_REGION)
        write_entry_label(writer, region);
    if (blocks_first(writer->graph, id))
        write_blocks(writer, id);
    else
        write_nodes(writer, region->first);
    write_end(writer, region);
    mlir_release_names(writer, mark);
}

/* Without the empty lines before it. */
static void write_lines(Writer *out, Str text)
{
    while (text.length && strchr(" \t\r\n", text.data[0]))
        text = (Str){text.data + 1, text.length - 1};
    writer_str(out, text);
    if (text.length && text.data[text.length - 1] != '\n')
        writer_char(out, '\n');
}

static void write_file(MlirWriter *writer)
{
    Graph *graph = writer->graph;
    const Region *top = graph_region(graph, MAIN_REGION);
    if (top->inputs.count > mlir_read_ahead(graph, top) || blocks_first(graph, MAIN_REGION))
        mlir_refuse(writer,
                    "its top level has no inputs and no blocks, so put them in an operator such as `func.func`");
    vec_each (region, &graph->regions)
        if ((*region)->kind == REGION_FUNCTION)
            mlir_refuse(writer, "it has no local functions but those that are operators");
    if (writer->fault)
        return;
    mlir_survey_names(writer);
    vec_each (definition, &writer->file->head)
        write_lines(writer->out, *definition);
    write_region(writer, MAIN_REGION);
    write_lines(writer->out, writer->file->tail);
}

bool mlir_write(Graph *graph, Writer *out, Diags *diags)
{
    if (!graph->is_ir) {
        diag_error(diags, SPAN_OF_FILE(graph->path), "only compiler IR can be written as MLIR");
        diag_help(diags, "that is a .mlir file, or graph text that starts with `use " IR_NAME "`");
        return false;
    }
    static const MlirFile no_file;
    Heap *heap = graph->heap;
    Writer text = writer_to_memory(heap);
    MlirWriter writer = {graph,
                         &text,
                         graph->dialect_data ? graph->dialect_data : &no_file,
                         {.heap = heap},
                         .names = heap_new(heap, ValueName, graph->node_count),
                         .readers = heap_new(heap, OpId, graph->node_count)};
    write_file(&writer);
    if (writer.fault)
        diag_error(diags, SPAN_OF_FILE(graph->path), "this cannot be written as MLIR: %s", writer.fault);
    else
        writer_str(out, writer_contents(&text));
    writer_free(&text);
    arena_free(&writer.arena);
    heap_free(heap, writer.names);
    heap_free(heap, writer.readers);
    strmap_free(heap, &writer.taken);
    strmap_free(heap, &writer.examples);
    intmap_free(heap, &writer.commented);
    vec_free(heap, &writer.claims);
    vec_free(heap, &writer.entries);
    return !writer.fault;
}
