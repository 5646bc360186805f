#include "observe/enodes.h"

#include "formats/text/spell.h"
#include "observe/preview.h"

enum { MAX_NODES = 100 };

typedef struct TermWriter {
    ValuePrinter values;
    const Saturation *saturation;
    uint32_t room; /* for further nodes, which also bounds the recursion */
} TermWriter;

/* That of a fixed node is told by the node. */
static Head head_at(const TermWriter *writer, uint32_t number)
{
    Graph *graph = writer->values.graph;
    Head head = *saturation_head(writer->saturation, number);
    if (head.op != OP_ABSENT && head.op != OP_OUTPUT)
        return head;
    NodeId node = graph_producer(graph, head.value);
    const NodeExtra *extra = graph_extra(graph, node);
    return (Head){graph_op(graph, node), extra->attrs,
                  .attr_count = graph_has(graph, node, NODE_REGIONS) ? 0 : extra->attr_count};
}

static void write_name(TermWriter *writer, const Head *head)
{
    Graph *graph = writer->values.graph;
    Arena arena = {.heap = graph->heap};
    if (head->op >= OP_FIRST)
        spell_operator(writer->values.out, graph->ops.ops.items[head->op].name);
    else if (!head->tensor)
        writer_str(writer->values.out, preview_label(&arena, graph, head->value));
    else if (spell_has_literal(head->tensor))
        spell_elements(&writer->values, head->tensor);
    else
        spell_tensor(&writer->values, head->tensor);
    arena_free(&arena);
}

static void write_attrs(TermWriter *writer, const Head *head, uint32_t earlier)
{
    for (uint32_t i = 0; i < head->attr_count; i++) {
        spell_comma(writer->values.out, earlier + i);
        spell_key(writer->values.out, head->attrs[i].name);
        writer_char(writer->values.out, '=');
        spell_value(&writer->values, head->attrs[i].value);
    }
}

void enodes_write_head(Writer *out, Graph *graph, const Saturation *saturation, uint32_t number)
{
    TermWriter writer = {{graph, &graph->ops, out, .elide = true}, saturation, 0};
    Head head = head_at(&writer, number);
    write_name(&writer, &head);
    if (head.attr_count)
        writer_char(out, ' ');
    write_attrs(&writer, &head, 0);
}

static void write_term(TermWriter *writer, TermId term, uint32_t depth)
{
    Writer *out = writer->values.out;
    Graph *graph = writer->values.graph;
    const EGraph *terms = saturation_egraph(writer->saturation)->proofs->terms;
    const Head *own = saturation_head(writer->saturation, terms->nodes[term].head);
    uint32_t output = term && own->op == OP_OUTPUT ? graph_output_index(graph, own->value) : 0;
    if (term && own->op == OP_OUTPUT)
        term = egraph_args(terms, term)[0];
    const EHead *shape = &terms->heads.items[terms->nodes[term].head];
    uint32_t count = shape->arity - shape->follows;
    if (!term || (count && (!depth || !writer->room))) {
        writer_text(out, term ? "..." : "none");
        return;
    }
    writer->room -= writer->room > 0;
    Head head = head_at(writer, terms->nodes[term].head);
    write_name(writer, &head);
    if (count || head.attr_count) {
        writer_char(out, '(');
        for (uint32_t i = 0; i < MIN(count, MAX_NODES); i++) {
            spell_comma(out, i);
            write_term(writer, egraph_args(terms, term)[shape->follows + i], depth - 1);
        }
        if (count > MAX_NODES)
            writer_text(out, ", ...");
        write_attrs(writer, &head, count);
        writer_char(out, ')');
    }
    if (output)
        writer_printf(out, ".%u", output);
}

void enodes_write_term(Writer *out, Graph *graph, const Saturation *saturation, TermId term, uint32_t depth)
{
    write_term(&(TermWriter){{graph, &graph->ops, out, .elide = true}, saturation, MAX_NODES}, term, depth);
}
