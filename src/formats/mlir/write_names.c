/* Values keep the names that they have, as far as MLIR allows: a name is defined once in a region and all within it.
 * The others are numbered on from the highest number in use. */
#include "formats/mlir/grammar.h"
#include "formats/mlir/parser.h"
#include "formats/mlir/writer.h"
#include "graph/blocks.h"

enum { MAX_DIGITS = 18 };

void mlir_survey_names(MlirWriter *writer)
{
    Graph *graph = writer->graph;
    for (NodeId node = 1; node < graph->node_count; node++) {
        if (!graph_has(graph, node, NODE_ATTACHED))
            continue;
        Str name = graph_name(graph, node);
        uint64_t number = 0;
        for (size_t i = 0; i < MIN(name.length, MAX_DIGITS) && name.data[i] >= '0' && name.data[i] <= '9'; i++)
            number = number * 10 + (uint64_t)(name.data[i] - '0');
        writer->last_number = MAX(writer->last_number, number);
    }
}

uint32_t mlir_result_count(Graph *graph, NodeId node)
{
    bool is_read = graph->nodes[node].refs > graph_has(graph, node, NODE_PINNED);
    return is_read || graph_type(graph, node) || graph_has(graph, node, NODE_SEVERAL) ? graph_output_count(graph, node)
                                                                                      : 0;
}

static bool is_valid(MlirWriter *writer, Str name)
{
    const char *text = arena_printf(&writer->arena, "%%%.*s", STR_ARG(name));
    Str token;
    return mlir_scan(&text, &token) == MLIR_VALUE && token.length == name.length + 1;
}

static bool claim(MlirWriter *writer, Str name)
{
    uint32_t *is_taken = strmap_at(writer->graph->heap, &writer->taken, name);
    if (*is_taken)
        return false;
    *is_taken = 1;
    vec_push(writer->graph->heap, &writer->claims, name);
    return true;
}

/* `name` may be empty. */
static void name_group(MlirWriter *writer, Str name, NodeId node, uint32_t first, uint32_t count)
{
    while (!name.length || !claim(writer, name))
        name = str_of(arena_printf(&writer->arena, "%llu", (unsigned long long)++writer->last_number));
    for (uint32_t i = 0; i < count; i++)
        writer->names[graph_output(writer->graph, node, first + i)] =
            (ValueName){name.data, (uint32_t)name.length, count > 1 ? i + 1 : 0};
}

static void name_as_read(MlirWriter *writer, NodeId node)
{
    Graph *graph = writer->graph;
    const void *source = graph_extra(graph, node)->source;
    if (!source || graph_op(graph, node) == OP_BLOCK)
        return;
    if (graph_op(graph, node) == OP_INPUT || graph_op(graph, node) == OP_ARGUMENT) {
        name_group(writer, ((const MlirArgument *)source)->name, node, 0, 1);
        return;
    }
    uint32_t first = 0;
    mlir_each (group, ((const MlirOp *)source)->results) {
        name_group(writer, group->text, node, first, group->number);
        first += group->number;
    }
}

static void name_anew(MlirWriter *writer, NodeId node)
{
    Graph *graph = writer->graph;
    if (writer->names[node].text || graph_op(graph, node) == OP_BLOCK)
        return;
    uint32_t count = graph_op(graph, node) < OP_FIRST ? 1 : mlir_result_count(graph, node);
    Str name = graph_name(graph, node);
    if (count)
        name_group(writer, is_valid(writer, name) ? name : (Str){0}, node, 0, count);
}

static void note_readers(MlirWriter *writer, NodeId node)
{
    Graph *graph = writer->graph;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        if (!writer->readers[graph_operand(graph, node, i)])
            writer->readers[graph_operand(graph, node, i)] = graph_op(graph, node);
}

size_t mlir_choose_names(MlirWriter *writer, RegionId id)
{
    Graph *graph = writer->graph;
    const Region *region = graph_region(graph, id);
    size_t mark = writer->claims.count, ahead = mlir_read_ahead(graph, region), inputs = region->inputs.count - ahead;
    for (size_t i = 0; i < inputs; i++)
        name_as_read(writer, region->inputs.items[i]);
    graph_each_node (node, graph, id) {
        name_as_read(writer, node);
        note_readers(writer, node);
    }
    for (size_t i = 0; i < inputs; i++)
        name_anew(writer, region->inputs.items[i]);
    graph_each_node (node, graph, id)
        name_anew(writer, node);
    for (size_t i = 0; i < ahead; i++) {
        NodeId value = graph_operand(graph, region->result, (uint32_t)(graph_arity(graph, region->result) - ahead + i));
        writer->names[region->inputs.items[inputs + i]].index = value;
    }
    return mark;
}

void mlir_release_names(MlirWriter *writer, size_t mark)
{
    while (writer->claims.count > mark) {
        Str name = vec_pop(&writer->claims);
        *strmap_at(writer->graph->heap, &writer->taken, name) = 0;
    }
}

/* An input that stands for a later value has no text, and that value as its index. Rewrites may have left a cycle of
 * those with nothing between them. */
static ValueName name_of(MlirWriter *writer, NodeId value)
{
    ValueName name = writer->names[value];
    for (uint32_t steps = 0; !name.text && name.index && steps < writer->graph->node_count; steps++)
        name = writer->names[name.index];
    if (!name.text)
        mlir_refuse(writer, value ? "a value is defined as itself" : "an input of an operator is left out");
    return name;
}

void mlir_write_use(MlirWriter *writer, NodeId value)
{
    if (writer->fault)
        return;
    ValueName name = name_of(writer, value);
    writer_char(writer->out, '%');
    writer_bytes(writer->out, name.text, name.length);
    if (name.index)
        writer_printf(writer->out, "#%u", name.index - 1);
}

void mlir_write_results(MlirWriter *writer, NodeId node)
{
    Graph *graph = writer->graph;
    uint32_t count = mlir_result_count(graph, node);
    for (uint32_t first = 0, end; first < count; first = end) {
        ValueName name = writer->names[graph_output(graph, node, first)];
        for (end = first + 1; end < count && writer->names[graph_output(graph, node, end)].index > 1;)
            end++;
        writer_text(writer->out, first ? ", %" : "%");
        writer_bytes(writer->out, name.text, name.length);
        if (end - first > 1)
            writer_printf(writer->out, ":%u", end - first);
    }
    writer_text(writer->out, count ? " = " : "");
}

/* Graph text allows a few more names than MLIR does. */
void mlir_write_label(MlirWriter *writer, BlockId block)
{
    Str name = blocks_name(writer->graph, block);
    writer_char(writer->out, '^');
    if (!graph_extra(writer->graph, blocks_at(writer->graph, block)->label)->source && !is_valid(writer, name))
        writer_printf(writer->out, "$%u.", block);
    writer_str(writer->out, name);
}
