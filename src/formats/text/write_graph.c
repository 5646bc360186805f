/* A graph as `graph` text: which values stand inline, what the others are called, and the statements. */
#include "formats/text/names.h"
#include "formats/text/printer.h"
#include "graph/blocks.h"

enum { MAX_INLINE_NODES = 4 };

/* A term that could stand inside the next statement. */
typedef struct Candidate {
    NodeId node;
    uint32_t size;
} Candidate;

typedef struct GraphWriter {
    Printer printer; /* first, so that a pointer to it is a pointer to this */
    Graph *graph;
    Writer *out;
    bool all_types;
    IntMap numbers; /* each n for which the graph has a name `vn` */
    uint32_t last_fresh;
    uint32_t depth;
    Taken *taken;
    Vec(Candidate) candidates;
} GraphWriter;

/* Planning */

static void note_name(GraphWriter *writer, Str name)
{
    print_note_name(&writer->printer, name);
    if (name.length < 2 || name.length > 11 || name.data[0] != 'v')
        return;
    uint64_t number = 0;
    for (size_t i = 1; i < name.length; i++) {
        if (name.data[i] < '0' || name.data[i] > '9')
            return;
        number = number * 10 + (uint64_t)(name.data[i] - '0');
    }
    *intmap_at(writer->graph->heap, &writer->numbers, number) = 1;
}

static const Type *shown_type(GraphWriter *writer, NodeId value)
{
    return spell_shown_type(writer->graph, value, writer->all_types);
}

static uint32_t read_count(const Graph *graph, NodeId value)
{
    return graph->nodes[value].refs - graph_has(graph, value, NODE_PINNED);
}

static bool is_inline_constant(const Graph *graph, NodeId node)
{
    const Tensor *tensor = graph_constant(graph, node);
    return tensor && !graph->infos[node].name && read_count(graph, node) &&
           (tensor->rank == 0 || (tensor->count <= SHORT_TENSOR && read_count(graph, node) == 1));
}

static bool could_be_inline(GraphWriter *writer, NodeId node)
{
    const Graph *graph = writer->graph;
    return graph_op(graph, node) >= OP_FIRST && !graph->infos[node].name && read_count(graph, node) == 1 &&
           !graph_has(graph, node, NODE_SEVERAL | NODE_REGIONS) && !shown_type(writer, node);
}

/* Only the nodes just before a reader go inside it, and in their order, so the list reads back as it is. */
static bool take_candidate(GraphWriter *writer, NodeId operand, uint32_t *size)
{
    if (!writer->candidates.count || vec_last(&writer->candidates).node != operand ||
        *size + vec_last(&writer->candidates).size > MAX_INLINE_NODES)
        return false;
    *size += vec_pop(&writer->candidates).size;
    writer->printer.labels[operand] = LABEL_INLINE;
    return true;
}

static void plan_node(GraphWriter *writer, NodeId node)
{
    const Graph *graph = writer->graph;
    uint32_t size = 1;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        note_name(writer, graph_name(graph, graph_output(graph, node, i)));
    if (is_inline_constant(graph, node)) {
        writer->printer.labels[node] = LABEL_INLINE;
        return;
    }
    for (uint32_t i = graph_arity(graph, node); i-- > 0;)
        take_candidate(writer, graph_operand(graph, node, i), &size);
    if (could_be_inline(writer, node))
        vec_push(graph->heap, &writer->candidates, (Candidate){node, size});
    else
        writer->candidates.count = 0;
}

static void plan_region(GraphWriter *writer, RegionId id)
{
    const Graph *graph = writer->graph;
    const Region *region = graph_region(graph, id);
    vec_each (input, &region->inputs)
        note_name(writer, graph_name(graph, *input));
    graph_each_node (node, graph, id)
        plan_node(writer, node);
    for (uint32_t i = graph_arity(graph, region->result); i-- > 0;) {
        note_name(writer, region->outputs[i].name);
        if (!region->outputs[i].name.length)
            take_candidate(writer, graph_operand(graph, region->result, i), &(uint32_t){0});
    }
    writer->candidates.count = 0;
}

/* Naming */

static bool claim(GraphWriter *writer, Str name, NodeId value)
{
    return names_claim(writer->graph->heap, writer->taken, name, value);
}

static void choose_label(GraphWriter *writer, NodeId value)
{
    Str name = graph_name(writer->graph, value);
    if (claim(writer, name, value)) {
        writer->printer.labels[value] = spell_is_word(name) ? LABEL_WORD : LABEL_QUOTED;
        return;
    }
    while (intmap_get(&writer->numbers, ++writer->last_fresh))
        continue;
    writer->printer.labels[value] = LABEL_FRESH + writer->last_fresh;
}

/* Writing */

static void start_line(GraphWriter *writer)
{
    for (uint32_t i = 0; i < writer->depth; i++)
        writer_bytes(writer->out, "  ", 2);
}

static void write_annotation(GraphWriter *writer, const Type *type)
{
    if (type) {
        writer_text(writer->out, ": ");
        spell_type(writer->out, writer->graph->dims, type);
    }
}

static void write_input(GraphWriter *writer, NodeId input)
{
    const Tensor *initial = graph_extra(writer->graph, input)->initial;
    const Type *type = shown_type(writer, input);
    if (!type && initial)
        type = type_of_tensor(&writer->printer.arena, initial);
    choose_label(writer, input);
    print_label(&writer->printer, input);
    write_annotation(writer, type);
    if (initial) {
        writer_text(writer->out, " = ");
        spell_tensor(&writer->printer.value_printer, initial);
    }
}

static void write_head(GraphWriter *writer, const Region *region)
{
    Writer *out = writer->out;
    writer_text(out, "graph ");
    if (region->kind == REGION_FUNCTION)
        spell_operator(out, writer->graph->ops.ops.items[region->function].name);
    else if (region->name.length)
        spell_name(out, region->name);
    else if (region->kind == REGION_MAIN)
        writer_text(out, "main");
    writer_char(out, '(');
    for (size_t i = 0; i < region->inputs.count; i++) {
        spell_comma(out, i);
        write_input(writer, region->inputs.items[i]);
    }
    for (uint32_t i = 0; i < region->parameter_count; i++) {
        spell_comma(out, region->inputs.count + i);
        spell_key(out, region->parameters[i].name);
        writer_char(out, '=');
        spell_value(&writer->printer.value_printer, region->parameters[i].value);
    }
    writer_text(out, ") {\n");
}

static void write_target(GraphWriter *writer, NodeId value)
{
    const Graph *graph = writer->graph;
    if (graph->infos[value].name || read_count(graph, value)) {
        choose_label(writer, value);
        print_label(&writer->printer, value);
    } else if (graph_extra(graph, value)->omitted) {
        writer_text(writer->out, "none");
        return;
    } else {
        writer_char(writer->out, '_');
    }
    write_annotation(writer, shown_type(writer, value));
}

static void write_statement(GraphWriter *writer, NodeId node)
{
    start_line(writer);
    for (uint32_t i = 0; i < graph_output_count(writer->graph, node); i++) {
        spell_comma(writer->out, i);
        write_target(writer, graph_output(writer->graph, node, i));
    }
    writer_text(writer->out, " = ");
    print_definition(&writer->printer, node);
    writer_char(writer->out, '\n');
}

/* Its arguments are written with it. The first block needs no label. */
static void write_label(GraphWriter *writer, NodeId label)
{
    Graph *graph = writer->graph;
    BlockId block = blocks_named_by(graph, label);
    if (!graph->infos[label].previous)
        return;
    writer->depth--;
    start_line(writer);
    writer->depth++;
    spell_value(&writer->printer.value_printer, val_id(VAL_BLOCK, block));
    const char *separator = "(";
    blocks_each_argument (argument, graph, block) {
        writer_text(writer->out, separator);
        write_input(writer, argument);
        separator = ", ";
    }
    writer_text(writer->out, blocks_at(graph, block)->argument_count ? "):\n" : ":\n");
}

static NodeId output_value(const Graph *graph, const Region *region, uint32_t index)
{
    return graph_uncaptured(graph, graph_operand(graph, region->result, index));
}

/* `y = x`, for an output that is not called what its value is. */
static void write_alias(GraphWriter *writer, Str name, NodeId value)
{
    uint32_t label = writer->printer.labels[value];
    if (!claim(writer, name, value) ||
        ((label == LABEL_WORD || label == LABEL_QUOTED) && str_equal(name, graph_name(writer->graph, value))))
        return;
    if (!names_write_alias_once(writer->graph->heap, writer->taken, name))
        return;
    start_line(writer);
    spell_name(writer->out, name);
    writer_text(writer->out, " = ");
    print_use(&writer->printer, value);
    writer_char(writer->out, '\n');
}

static void write_return(GraphWriter *writer, const Region *region)
{
    const Graph *graph = writer->graph;
    uint32_t count = graph_arity(graph, region->result);
    for (uint32_t i = 0; i < count; i++)
        write_alias(writer, region->outputs[i].name, output_value(graph, region, i));
    start_line(writer);
    writer_text(writer->out, "return");
    for (uint32_t i = 0; i < count; i++) {
        writer_text(writer->out, i ? ", " : " ");
        if (claim(writer, region->outputs[i].name, output_value(graph, region, i)))
            spell_name(writer->out, region->outputs[i].name);
        else
            print_use(&writer->printer, output_value(graph, region, i));
        write_annotation(writer, region->outputs[i].declared);
    }
    writer_char(writer->out, '\n');
}

static void write_region(Printer *printer, RegionId id)
{
    GraphWriter *writer = (GraphWriter *)printer;
    Graph *graph = writer->graph;
    const Region *region = graph_region(graph, id);
    Taken *outer = writer->taken, taken = {.outer = outer};
    writer->taken = &taken;
    write_head(writer, region);
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++)
        claim(writer, region->outputs[i].name, output_value(graph, region, i));
    writer->depth++;
    if (region->foreign && region->source)
        writer_text(writer->out, "  _ = elided(\"the operator versions of this function\")\n");
    graph_each_node (node, graph, id) {
        if (graph_op(graph, node) == OP_BLOCK)
            write_label(writer, node);
        else if (printer->labels[node] != LABEL_INLINE && graph_op(graph, node) != OP_ARGUMENT)
            write_statement(writer, node);
    }
    write_return(writer, region);
    writer->depth--;
    start_line(writer);
    writer_char(writer->out, '}');
    names_free(graph->heap, &taken.names);
    writer->taken = outer;
}

bool text_write_graph(Graph *graph, Writer *out, TextOptions options)
{
    bool has_elided = false;
    GraphWriter writer = {print_open(graph, out, options.elide), graph, out, .all_types = options.all_types};
    writer.printer.value_printer.has_elided = &has_elided;
    writer.printer.labels = heap_new(graph->heap, uint32_t, graph->node_count);
    writer.printer.print_region = write_region;
    for (RegionId id = 0; id < graph->regions.count; id++)
        if (graph_region(graph, id)->kind != REGION_FREED)
            plan_region(&writer, id);
    if (graph->dialect || graph->is_ir) {
        spell_uses(out, graph);
        writer_char(out, '\n');
    }
    for (RegionId id = 0; id < graph->regions.count; id++) {
        if (id != MAIN_REGION && graph_region(graph, id)->kind != REGION_FUNCTION)
            continue;
        if (id != MAIN_REGION)
            writer_char(out, '\n');
        write_region(&writer.printer, id);
        writer_char(out, '\n');
    }
    intmap_free(graph->heap, &writer.numbers);
    vec_free(graph->heap, &writer.candidates);
    print_close(&writer.printer);
    return has_elided;
}
