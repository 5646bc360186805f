/* A graph for Graphviz. */
#include "base/printable.h"
#include "formats/text/spell.h"
#include "formats/text/text.h"
#include "graph/blocks.h"

enum { MAX_LINE_BYTES = 48 };

typedef struct Drawing {
    Graph *graph;
    Writer *out;
    ValuePrinter line; /* collects one line of a label */
    uint32_t *numbers; /* of each value, in the order of drawing */
    uint32_t last_number;
} Drawing;

static const char heading[] = "digraph {\n"
                              "  graph [fontname=\"Helvetica\", fontsize=11, labeljust=l, ranksep=0.35]\n"
                              "  node [fontname=\"Helvetica\", fontsize=11, shape=box, style=\"rounded,filled\", "
                              "color=\"#5b6b7f\", margin=\"0.12,0.05\", height=0.3]\n"
                              "  edge [fontname=\"Helvetica\", fontsize=9, color=\"#5b6b7f\", fontcolor=\"#5b6b7f\", "
                              "arrowsize=0.7]\n";
static const char terminal_look[] = "shape=box, style=filled, fillcolor=\"#d9f0d3\"",
                  constant_look[] = "style=filled, fillcolor=\"#f3f3f3\", color=\"#c8c8c8\", fontsize=9",
                  label_look[] = "shape=plaintext, style=\"\"", pure_look[] = "fillcolor=\"#dbe9f9\"",
                  impure_look[] = "fillcolor=\"#fde3c8\"";

/* Moves the collected line into a label, cut short and with nothing left that Graphviz would interpret. */
static void end_line(Drawing *drawing)
{
    Str text = writer_contents(drawing->line.out);
    size_t i = 0;
    for (; i < text.length && (i < MAX_LINE_BYTES || (text.data[i] & 0xC0) == 0x80); i++) {
        if (text.data[i] == '"' || text.data[i] == '\\')
            writer_char(drawing->out, '\\');
        writer_char(drawing->out, text.data[i]);
        if (text.data[i] == '&')
            writer_text(drawing->out, "amp;");
    }
    if (i < text.length)
        writer_text(drawing->out, "...");
    if (text.length)
        writer_text(drawing->out, "\\n");
    drawing->line.out->length = 0;
}

static void add_name(Drawing *drawing, Str name)
{
    Writer *line = drawing->line.out;
    printable_quote(line, name, '"');
    line->length -= 2;
    memmove(line->data, line->data + 1, line->length);
    end_line(drawing);
}

static void add_type(Drawing *drawing, const Type *type)
{
    if (spell_says_something(type))
        spell_type(drawing->line.out, drawing->graph->dims, type);
    end_line(drawing);
}

static uint32_t open_box(Drawing *drawing, const char *look)
{
    writer_printf(drawing->out, "  n%u [%s, label=\"", ++drawing->last_number, look);
    return drawing->last_number;
}

static void draw_source(Drawing *drawing, NodeId value)
{
    Graph *graph = drawing->graph;
    const Tensor *tensor = graph_constant(graph, value);
    bool is_input = graph_op(graph, value) == OP_INPUT || graph_op(graph, value) == OP_ARGUMENT;
    drawing->numbers[value] = open_box(drawing, is_input ? terminal_look : constant_look);
    add_name(drawing, graph_name(graph, value));
    if (tensor && spell_has_literal(tensor)) {
        spell_elements(&drawing->line, tensor);
        end_line(drawing);
    }
    if (!tensor || !spell_is_natural(graph, tensor))
        add_type(drawing, graph_type(graph, value));
    writer_text(drawing->out, "\"]\n");
}

/* The label tells which output it is, and its type. The head tells which operand, where that matters. */
static void draw_edge(Drawing *drawing, NodeId value, uint32_t reader, int64_t operand)
{
    Graph *graph = drawing->graph;
    value = graph_uncaptured(graph, value);
    NodeId node = graph_producer(graph, value);
    if (!value)
        return;
    writer_printf(drawing->out, "  n%u -> n%u [label=\"", drawing->numbers[node], reader);
    if (graph_has(graph, node, NODE_SEVERAL))
        writer_printf(drawing->line.out, " .%u", graph_output_index(graph, value));
    if (graph_op(graph, node) >= OP_FIRST && graph_type(graph, value))
        writer_char(drawing->line.out, ' ');
    if (graph_op(graph, node) >= OP_FIRST)
        add_type(drawing, graph_type(graph, value));
    else
        end_line(drawing);
    if (operand >= 0)
        writer_printf(drawing->out, "\", headlabel=\"%u", (uint32_t)operand);
    writer_text(drawing->out, "\"]\n");
}

static void draw_region(Drawing *drawing, RegionId id);

static void draw_cluster(Drawing *drawing, RegionId id, Str title, uint32_t owner)
{
    writer_printf(drawing->out, "  subgraph cluster_%u {\n  style=rounded\n  color=\"#9aa7b5\"\n  label=\"",
                  ++drawing->last_number);
    add_name(drawing, title);
    writer_text(drawing->out, "\"\n");
    draw_region(drawing, id);
    writer_text(drawing->out, "  }\n");
    uint32_t count = graph_arity(drawing->graph, graph_region(drawing->graph, id)->result);
    for (uint32_t i = 0; owner && i < count; i++)
        writer_printf(drawing->out, "  n%u -> n%u [style=dashed]\n", drawing->last_number - i, owner);
    NodeId first = graph_region(drawing->graph, id)->first;
    if (owner && !count && first)
        writer_printf(drawing->out, "  n%u -> n%u [style=dashed]\n", owner, drawing->numbers[first]);
}

static void draw_operator(Drawing *drawing, NodeId node)
{
    Graph *graph = drawing->graph;
    const NodeExtra *extra = graph_extra(graph, node);
    drawing->numbers[node] = open_box(drawing, graph_is_pure(graph, node) ? pure_look : impure_look);
    add_name(drawing, graph_op_of(graph, node)->name);
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        if (val_first(val_as_list(&extra->attrs[i].value)).kind == VAL_REGION)
            continue;
        spell_key(drawing->line.out, extra->attrs[i].name);
        writer_char(drawing->line.out, '=');
        spell_value(&drawing->line, extra->attrs[i].value);
        end_line(drawing);
    }
    writer_text(drawing->out, "\", tooltip=\"");
    add_name(drawing, extra->node_name);
    add_name(drawing, graph_name(graph, node));
    writer_text(drawing->out, "\"]\n");
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        Val list = val_as_list(&extra->attrs[i].value);
        for (uint32_t j = 0; j < list.count; j++)
            if (list.items[j].kind == VAL_REGION)
                draw_cluster(drawing, list.items[j].id, str_of(extra->attrs[i].name), drawing->numbers[node]);
    }
}

static void open_block(Drawing *drawing, NodeId label)
{
    Graph *graph = drawing->graph;
    if (graph->infos[label].previous)
        writer_text(drawing->out, "  }\n");
    writer_printf(drawing->out, "  subgraph cluster_%u {\n  style=solid\n  color=\"#c8c8c8\"\n  label=\"\"\n",
                  ++drawing->last_number);
    drawing->numbers[label] = open_box(drawing, label_look);
    if (graph->infos[label].previous)
        spell_value(&drawing->line, val_id(VAL_BLOCK, blocks_named_by(graph, label)));
    else
        writer_text(drawing->line.out, "entry");
    end_line(drawing);
    writer_text(drawing->out, "\"]\n");
}

/* The boxes of its outputs come last, and the result's number is that of the first. */
static void draw_region(Drawing *drawing, RegionId id)
{
    Graph *graph = drawing->graph;
    const Region *region = graph_region(graph, id);
    vec_each (input, &region->inputs)
        draw_source(drawing, *input);
    graph_each_node (node, graph, id) {
        if (graph_op(graph, node) >= OP_FIRST)
            draw_operator(drawing, node);
        else if (graph_op(graph, node) == OP_BLOCK)
            open_block(drawing, node);
        else
            draw_source(drawing, node);
    }
    if (blocks_first(graph, id))
        writer_text(drawing->out, "  }\n");
    drawing->numbers[region->result] = drawing->last_number + 1;
    for (uint32_t i = 0; i < graph_arity(graph, region->result); i++) {
        open_box(drawing, terminal_look);
        if (region->outputs[i].name.length)
            add_name(drawing, region->outputs[i].name);
        else
            writer_printf(drawing->out, "output %u", i);
        writer_text(drawing->out, "\"]\n");
    }
}

/* In compiler IR: from a label through the effects of its block, and on to the successors. */
static void draw_control_flow(Drawing *drawing, RegionId id)
{
    Graph *graph = drawing->graph;
    NodeId last = NO_NODE;
    graph_each_node (node, graph, id) {
        if (last && graph_is_effect(graph, node))
            writer_printf(drawing->out, "  n%u -> n%u [style=dotted]\n", drawing->numbers[last],
                          drawing->numbers[node]);
        if (graph_op(graph, node) == OP_BLOCK || graph_is_effect(graph, node))
            last = node;
        Val successors = blocks_successors(graph, node);
        for (uint32_t i = 0; i < successors.count; i++)
            writer_printf(drawing->out, "  n%u -> n%u [penwidth=2, color=\"#c8702a\", taillabel=\"%u\"]\n",
                          drawing->numbers[node], drawing->numbers[blocks_at(graph, successors.items[i].id)->label], i);
    }
}

/* Edges follow all boxes, since Graphviz puts both ends of an edge into the cluster that holds it. */
static bool draw_edges(Graph *graph, RegionId id, void *context)
{
    Drawing *drawing = context;
    graph_each_node (node, graph, id) {
        bool is_ordered = graph_arity(graph, node) > 1 && !(graph_op_of(graph, node)->flags & OP_COMMUTATIVE);
        for (uint32_t i = 0; i < graph_arity(graph, node); i++)
            draw_edge(drawing, graph_operand(graph, node, i), drawing->numbers[node], is_ordered ? (int64_t)i : -1);
        graph_each_nested(graph, node, draw_edges, drawing);
    }
    if (graph->is_ir)
        draw_control_flow(drawing, id);
    NodeId result = graph_region(graph, id)->result;
    for (uint32_t i = 0; i < graph_arity(graph, result); i++)
        draw_edge(drawing, graph_operand(graph, result, i), drawing->numbers[result] + i, -1);
    return true;
}

void text_write_dot(Graph *graph, Writer *out)
{
    Writer line = writer_to_memory(graph->heap);
    Drawing drawing = {
        graph, out, {graph, &graph->ops, &line, .elide = true}, heap_new(graph->heap, uint32_t, graph->node_count), 0};
    writer_text(out, heading);
    for (RegionId id = 0; id < graph->regions.count; id++) {
        const Region *region = graph_region(graph, id);
        if (region->kind == REGION_MAIN)
            draw_region(&drawing, id);
        else if (region->kind == REGION_FUNCTION)
            draw_cluster(&drawing, id, graph->ops.ops.items[region->function].name, 0);
        else
            continue;
        draw_edges(graph, id, &drawing);
    }
    writer_text(out, "}\n");
    heap_free(graph->heap, drawing.numbers);
    writer_free(&line);
}
