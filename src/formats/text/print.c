/* Terms, written with an explicit stack since they may be very deep. */
#include "formats/text/printer.h"
#include "graph/dialect.h"
#include "graph/equal.h"
#include "syntax/parse.h"

Printer print_open(Graph *graph, Writer *out, bool elide)
{
    Printer printer = {.value_printer = {graph, &graph->ops, out, .elide = elide}, .arena = {.heap = graph->heap}};
    printer.spellings = arena_new(&printer.arena, OpSpelling, graph->ops.ops.count);
    return printer;
}

void print_close(Printer *printer)
{
    Heap *heap = printer->arena.heap;
    heap_free(heap, printer->labels);
    heap_free(heap, printer->towers);
    heap_free(heap, printer->unsaid);
    vec_free(heap, &printer->frames);
    arena_free(&printer->arena);
}

void print_note_name(Printer *printer, Str name)
{
    if (name.length && (name.data[0] < 'a' || memchr(name.data, ':', name.length)))
        printer->spellings[op_find(printer->value_printer.ops, name)].shadowed = true;
}

static bool is_inline(const Printer *printer, NodeId value)
{
    if (printer->labels)
        return printer->labels[value] == LABEL_INLINE;
    return graph_op(printer->value_printer.graph, value) != OP_INPUT;
}

void print_label(Printer *printer, NodeId value)
{
    Writer *out = printer->value_printer.out;
    Str name = graph_name(printer->value_printer.graph, value);
    uint32_t label = LABEL_QUOTED;
    if (printer->labels)
        label = printer->labels[value];
    else if (parse_is_plain_name(name))
        label = LABEL_WORD;
    if (label == LABEL_WORD) {
        writer_str(out, name);
    } else if (label == LABEL_QUOTED) {
        spell_quoted_name(out, name);
    } else {
        writer_char(out, 'v');
        writer_int(out, label - LABEL_FRESH);
    }
}

static Str opening_of(Printer *printer, OpId op)
{
    Str *opening = &printer->spellings[op].opening;
    if (UNLIKELY(!opening->length)) {
        Writer text = writer_to_memory(printer->arena.heap);
        spell_operator(&text, printer->value_printer.ops->ops.items[op].name);
        writer_char(&text, '(');
        *opening = arena_str(&printer->arena, writer_contents(&text));
        writer_free(&text);
    }
    return *opening;
}

static void write_repeated(Writer *out, Str text, size_t times)
{
    char block[1024];
    if (times < 16 || text.length > sizeof block) {
        while (times--)
            writer_str(out, text);
        return;
    }
    size_t fitting = MIN(times, sizeof block / text.length);
    memcpy(block, text.data, text.length);
    for (size_t filled = 1; filled < fitting; filled *= 2)
        memcpy(block + filled * text.length, block, MIN(filled, fitting - filled) * text.length);
    while (times) {
        size_t now = MIN(times, fitting);
        writer_bytes(out, block, now * text.length);
        times -= now;
    }
}

/* The tensor of an operand that might be written as a literal, else NULL. Bare terms that drop the types of their
 * inputs are only for reading; elsewhere the dtype must not hang on what inference can find. */
static const Tensor *literal_of(const Printer *printer, NodeId value)
{
    const Graph *graph = printer->value_printer.graph;
    const Tensor *tensor = graph_constant(graph, value);
    if (!tensor || !is_inline(printer, graph_uncaptured(graph, value)))
        return NULL;
    if (!printer->labels && !printer->unsaid && graph->dialect)
        return spell_has_literal(tensor) ? tensor : NULL;
    return spell_is_natural(graph, tensor) ? tensor : NULL;
}

/* Builds the node from literals as a reader would, to see whether they get their dtypes back. */
static bool literals_read_back(Printer *printer, NodeId node, Arena *scratch)
{
    Graph *graph = printer->value_printer.graph;
    uint32_t count = graph_arity(graph, node);
    Val *inputs = arena_new(scratch, Val, count);
    for (uint32_t i = 0; i < count; i++) {
        const Tensor *literal = literal_of(printer, graph_operand(graph, node, i));
        inputs[i] = literal ? val_of_tensor(scratch, literal) : val_node(graph_operand(graph, node, i));
    }
    const NodeExtra *extra = graph_extra(graph, node);
    NodeSpec spec = {graph_op(graph, node),           inputs,         count, extra->attrs, extra->attr_count,
                     graph_output_count(graph, node), .lenient = true};
    const char *why;
    NodeId draft = graph->dialect->build(graph, scratch, &spec, &why);
    bool same = draft != NO_NODE;
    for (uint32_t i = 0; same && i < count; i++) {
        const Tensor *literal = literal_of(printer, graph_operand(graph, node, i));
        const Tensor *rebuilt = graph_constant(graph, graph_operand(graph, draft, i));
        same = !literal || (rebuilt && tensor_equal(literal, rebuilt));
    }
    graph_release(graph, draft);
    return same;
}

static bool takes_literals(Printer *printer, NodeId node)
{
    Graph *graph = printer->value_printer.graph;
    if (!graph->dialect)
        return true;
    bool has_any = false, are_natural = true;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        const Tensor *literal = literal_of(printer, graph_operand(graph, node, i));
        has_any |= literal != NULL;
        are_natural &= !literal || spell_is_natural(graph, literal);
    }
    if (!has_any || graph_op_of(graph, node)->flags & OP_DECLARED)
        return are_natural;
    ArenaMark mark = arena_mark(&printer->arena);
    bool same = literals_read_back(printer, node, &printer->arena);
    arena_rewind(&printer->arena, mark);
    return same;
}

static void print_attribute(Printer *printer, Val value)
{
    Writer *out = printer->value_printer.out;
    if (value.kind == VAL_REGION) {
        printer->print_region(printer, value.id);
    } else if (value.kind == VAL_LIST && value.count && value.items[0].kind == VAL_REGION) {
        writer_char(out, '[');
        for (uint32_t i = 0; i < value.count; i++) {
            spell_comma(out, i);
            print_attribute(printer, value.items[i]);
        }
        writer_char(out, ']');
    } else {
        spell_value(&printer->value_printer, value);
    }
}

static void close_node(Printer *printer, PrintFrame frame)
{
    const Graph *graph = printer->value_printer.graph;
    Writer *out = printer->value_printer.out;
    const NodeExtra *extra = graph_has(graph, frame.node, NODE_ATTRS) ? graph_extra(graph, frame.node) : NULL;
    for (uint32_t i = 0; extra && i < extra->attr_count; i++) {
        spell_comma(out, frame.next + i);
        spell_key(out, extra->attrs[i].name);
        writer_char(out, '=');
        print_attribute(printer, extra->attrs[i].value);
    }
    writer_char(out, ')');
    if (frame.output)
        writer_printf(out, ".%u", frame.output);
}

static void print_source(Printer *printer, NodeId node, bool bare)
{
    Graph *graph = printer->value_printer.graph;
    const Tensor *tensor = graph_constant(graph, node);
    if (tensor && bare) {
        spell_elements(&printer->value_printer, tensor);
    } else if (tensor) {
        spell_tensor(&printer->value_printer, tensor);
    } else {
        writer_text(printer->value_printer.out, "elided(");
        spell_type(printer->value_printer.out, graph->dims, graph_type(graph, node));
        writer_char(printer->value_printer.out, ')');
    }
}

static bool is_word_label(const Printer *printer, NodeId value)
{
    return printer->labels && printer->labels[value] == LABEL_WORD;
}

/* Writes the node as far as its operands are plain names, and leaves a frame for the rest. */
static void open_node(Printer *printer, NodeId value)
{
    const Graph *graph = printer->value_printer.graph;
    NodeId node = graph_producer(graph, value);
    Str opening = opening_of(printer, graph_op(graph, node));
    uint32_t arity = equal_arity(graph, node);
    bool is_word = !arity && !graph_has(graph, node, NODE_ATTRS) && node == value &&
                   !printer->spellings[graph_op(graph, node)].shadowed;
    writer_bytes(printer->value_printer.out, opening.data, opening.length - is_word);
    if (is_word)
        return;
    PrintFrame frame = {node, 0, arity, graph_output_index(graph, value), takes_literals(printer, node)};
    for (const NodeId *operands = graph_operands(graph, node);
         frame.next < arity && is_word_label(printer, operands[frame.next]); frame.next++) {
        spell_comma(printer->value_printer.out, frame.next);
        writer_str(printer->value_printer.out, graph_name(graph, operands[frame.next]));
    }
    if (frame.next == arity && !graph_has(graph, node, NODE_REGIONS))
        close_node(printer, frame);
    else
        vec_push(graph->heap, &printer->frames, frame);
}

static void print_variable(Printer *printer, NodeId value)
{
    print_label(printer, value);
    if (printer->unsaid && printer->unsaid[value]) {
        writer_text(printer->value_printer.out, ": ");
        spell_type(printer->value_printer.out, printer->value_printer.graph->dims, printer->unsaid[value]);
        printer->unsaid[value] = NULL;
    }
}

/* Whether an operand that is a constant is written as a literal. */
static bool is_bare(const Printer *printer, PrintFrame frame)
{
    Graph *graph = printer->value_printer.graph;
    NodeId operand = graph_operands(graph, frame.node)[frame.next];
    const Signature *signature = graph_constant(graph, operand) ? signature_of(graph, frame.node) : NULL;
    if (signature && signature_place(signature, frame.next) != UNTYPED)
        return signature_implies_dtype(graph, frame.node, frame.next);
    if (graph->is_ir) /* a literal would take the type of its neighbour */
        return false;
    return frame.bare && literal_of(printer, operand);
}

static void open_use(Printer *printer, NodeId value, bool bare)
{
    const Graph *graph = printer->value_printer.graph;
    uint32_t opened = 0;
    for (; printer->towers && printer->towers[value].length; value = printer->towers[value].base) {
        write_repeated(printer->value_printer.out, opening_of(printer, graph_op(graph, value)),
                       printer->towers[value].length);
        opened += printer->towers[value].length;
    }
    if (opened)
        vec_push(graph->heap, &printer->frames, (PrintFrame){.next = opened});
    value = graph_uncaptured(graph, value);
    if (!value)
        writer_text(printer->value_printer.out, "none");
    else if (!is_inline(printer, value))
        print_variable(printer, value);
    else if (graph_op(graph, graph_producer(graph, value)) < OP_FIRST)
        print_source(printer, value, bare);
    else
        open_node(printer, value);
}

static void finish_frames(Printer *printer, size_t base)
{
    const Graph *graph = printer->value_printer.graph;
    while (printer->frames.count > base) {
        if (UNLIKELY(printer->value_printer.out->error)) { /* sharing can make what is left exponentially long */
            printer->frames.count = base;
            return;
        }
        PrintFrame frame = vec_last(&printer->frames);
        if (frame.next < frame.arity) {
            vec_last(&printer->frames).next++;
            spell_comma(printer->value_printer.out, frame.next);
            open_use(printer, graph_operands(graph, frame.node)[frame.next], is_bare(printer, frame));
            continue;
        }
        printer->frames.count--;
        if (frame.node)
            close_node(printer, frame);
        else
            write_repeated(printer->value_printer.out, str_of(")"), frame.next);
    }
}

static bool is_natural(const Graph *graph, NodeId value)
{
    return graph_constant(graph, value) && spell_is_natural(graph, graph_constant(graph, value));
}

void print_use(Printer *printer, NodeId value)
{
    size_t base = printer->frames.count;
    open_use(printer, value, is_natural(printer->value_printer.graph, value) && literal_of(printer, value));
    finish_frames(printer, base);
}

void print_definition(Printer *printer, NodeId node)
{
    size_t base = printer->frames.count;
    if (graph_op(printer->value_printer.graph, node) < OP_FIRST)
        print_source(printer, node, is_natural(printer->value_printer.graph, node));
    else
        open_node(printer, node);
    finish_frames(printer, base);
}
