#include "observe/preview.h"

#include "base/printable.h"
#include "formats/text/spell.h"
#include "graph/blocks.h"
#include "graph/equal.h"

/* A value without a name says nothing as a leaf, so it is drawn a little deeper. */
enum { REWRITE_NODES = 48, UNNAMED_DEPTH = 2, BINDING_NODES = 8, MAX_LISTED = 12 };

typedef struct Previewer {
    Arena *arena;
    Graph *graph;
    Writer text;
    IntMap leaves; /* values that the pattern does not look into */
    uint32_t room; /* for further nodes, which also bounds the recursion */
} Previewer;

static Previewer open_previewer(Arena *arena, Graph *graph, uint32_t room)
{
    return (Previewer){arena, graph, writer_to_memory(arena->heap), .room = room};
}

static void close_previewer(Previewer *previewer)
{
    intmap_free(previewer->arena->heap, &previewer->leaves);
    writer_free(&previewer->text);
}

static Str take_text(Previewer *previewer)
{
    Str text = arena_str(previewer->arena, (Str){previewer->text.data, previewer->text.length});
    previewer->text.length = 0;
    return text;
}

static ValuePrinter value_printer_of(Previewer *previewer)
{
    return (ValuePrinter){previewer->graph, &previewer->graph->ops, &previewer->text, .elide = true};
}

static Str label_of(Previewer *previewer, NodeId value)
{
    const Graph *graph = previewer->graph;
    NodeId node = graph_producer(graph, value);
    bool has_serial = graph->links && graph_has(graph, node, NODE_ATTACHED);
    Str name = graph_name(graph, value);
    if (graph_op(graph, value) == OP_BLOCK) {
        writer_char(&previewer->text, '^');
        writer_str(&previewer->text, name.length ? name : str_of("entry"));
    } else if (graph->is_ir && name.length && name.data[0] >= '0' && name.data[0] <= '9') {
        printable_printf(&previewer->text, "%%%.*s", STR_ARG(name));
    } else if (name.length) {
        spell_name(&previewer->text, name);
    } else if (has_serial) {
        writer_text(&previewer->text, preview_serial_prefix(graph));
        writer_int(&previewer->text, graph->links[node].serial);
        if (node != value)
            writer_printf(&previewer->text, ".%u", graph_output_index(graph, value));
    }
    return take_text(previewer);
}

static Str constant_of(Previewer *previewer, const Tensor *tensor)
{
    ValuePrinter value_printer = value_printer_of(previewer);
    if (spell_has_literal(tensor))
        spell_elements(&value_printer, tensor);
    else
        spell_tensor(&value_printer, tensor);
    return take_text(previewer);
}

static Str attrs_of(Previewer *previewer, NodeId node)
{
    const NodeExtra *extra = graph_extra(previewer->graph, node);
    ValuePrinter value_printer = value_printer_of(previewer);
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        if (i > 0)
            writer_text(value_printer.out, ", ");
        spell_key(value_printer.out, extra->attrs[i].name);
        writer_char(value_printer.out, '=');
        spell_value(&value_printer, extra->attrs[i].value);
    }
    return take_text(previewer);
}

static Preview *new_leaf(Arena *arena, Str head)
{
    Preview *leaf = arena_new(arena, Preview, 1);
    leaf->head = head;
    return leaf;
}

static Preview *draw(Previewer *previewer, NodeId value, int depth);

static void draw_operator(Previewer *previewer, Preview *preview, NodeId node, int depth)
{
    Graph *graph = previewer->graph;
    spell_operator(&previewer->text, graph_op_of(graph, node)->name);
    preview->head = take_text(previewer);
    preview->attrs = attrs_of(previewer, node);
    preview->is_operator = true;
    Preview **last = &preview->operands;
    for (uint32_t i = 0, arity = equal_arity(graph, node); i < arity; i++, last = &(*last)->next) {
        if (!previewer->room || depth <= -UNNAMED_DEPTH) {
            *last = new_leaf(previewer->arena, str_of("..."));
            return;
        }
        NodeId operand = graph_operand(graph, node, i);
        bool is_chain = previewer->leaves.count && operand && graph_op(graph, operand) == graph_op(graph, node) &&
                        graph_op_of(graph, node)->flags & OP_ASSOCIATIVE;
        *last = draw(previewer, operand, is_chain && depth > 0 ? depth : depth - 1);
    }
}

static Preview *draw(Previewer *previewer, NodeId value, int depth)
{
    Graph *graph = previewer->graph;
    previewer->room -= previewer->room > 0;
    if (!value)
        return new_leaf(previewer->arena, str_of("none"));
    value = graph_uncaptured(graph, value);
    NodeId node = graph_producer(graph, value);
    const Tensor *tensor = graph_constant(graph, value);
    bool is_named = graph_name(graph, value).length;
    Preview *preview = new_leaf(previewer->arena, label_of(previewer, value));
    preview->label = preview->head;
    preview->is_new = graph->links && !graph_has(graph, node, NODE_ATTACHED);
    if (preview->is_new)
        depth = 1;
    else if (intmap_get(&previewer->leaves, value))
        depth = MIN(depth, 0);
    if (tensor && (!is_named || spell_has_literal(tensor))) {
        preview->head = constant_of(previewer, tensor);
    } else if (graph_op(graph, node) >= OP_FIRST && (depth > 0 || !is_named)) {
        preview->output = graph_output_index(graph, value);
        preview->is_context = depth <= 0;
        draw_operator(previewer, preview, node, depth);
    }
    return preview;
}

Str preview_label(Arena *arena, Graph *graph, NodeId value)
{
    Previewer previewer = open_previewer(arena, graph, 0);
    Str label = label_of(&previewer, graph_uncaptured(graph, value));
    close_previewer(&previewer);
    return label;
}

Str preview_block(Arena *arena, Graph *graph, NodeId value)
{
    BlockId block = graph->links ? graph->links[graph_producer(graph, value)].block : NO_BLOCK;
    return block ? preview_label(arena, graph, blocks_at(graph, block)->label) : (Str){0};
}

Preview *preview_term(Arena *arena, Graph *graph, NodeId value, uint32_t depth, uint32_t max_nodes)
{
    Previewer previewer = open_previewer(arena, graph, max_nodes);
    Preview *preview = draw(&previewer, value, (int)MIN(depth, max_nodes));
    close_previewer(&previewer);
    return preview;
}

Preview *preview_above(Arena *arena, Graph *graph, NodeId value, const IntMap *leaves, uint32_t max_nodes)
{
    Previewer previewer = open_previewer(arena, graph, max_nodes);
    previewer.leaves = *leaves;
    Preview *preview = draw(&previewer, value, (int)max_nodes);
    writer_free(&previewer.text);
    return preview;
}

static void note_leaves(Previewer *previewer, Val value)
{
    if (value.kind == VAL_NODE)
        *intmap_at(previewer->arena->heap, &previewer->leaves, graph_uncaptured(previewer->graph, value.id)) = true;
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        note_leaves(previewer, value.items[i]);
}

static void write_bound(Previewer *previewer, Writer *out, Val value)
{
    if (value.kind == VAL_NODE) {
        previewer->room = BINDING_NODES;
        preview_write(out, draw(previewer, value.id, 0));
    } else if (value.kind == VAL_LIST) {
        writer_char(out, '[');
        for (uint32_t i = 0; i < MIN(value.count, MAX_LISTED); i++) {
            if (i > 0)
                writer_text(out, ", ");
            write_bound(previewer, out, value.items[i]);
        }
        writer_text(out, value.count > MAX_LISTED ? ", ...]" : "]");
    } else {
        spell_value(&(ValuePrinter){previewer->graph, &previewer->graph->ops, out, .elide = true}, value);
    }
}

static void draw_bindings(Previewer *previewer, const Matcher *matcher, RewritePreview *rewrite)
{
    const RuleVariable *variable;
    Val value;
    for (; matcher_binding(matcher, rewrite->binding_count, &variable, &value); rewrite->binding_count++)
        if (variable->is_leaf)
            note_leaves(previewer, value);
    rewrite->bindings = arena_new(previewer->arena, PreviewBinding, rewrite->binding_count);
    Writer out = writer_to_memory(previewer->arena->heap);
    for (uint32_t i = 0; matcher_binding(matcher, i, &variable, &value); i++) {
        write_bound(previewer, &out, value);
        rewrite->bindings[i] = (PreviewBinding){variable->name, writer_take(&out, previewer->arena)};
    }
}

RewritePreview preview_rewrite(Arena *arena, Graph *graph, const Matcher *matcher, const Rule *rule)
{
    RewritePreview rewrite = {.rule = rule};
    if (rule_is_whole(rule))
        return rewrite;
    Previewer previewer = open_previewer(arena, graph, 0);
    draw_bindings(&previewer, matcher, &rewrite);
    uint32_t count;
    const Replacement *replacements = matcher_replacements(matcher, &count);
    int depth = (int)MIN(matcher_pattern_depth(matcher), REWRITE_NODES);
    Preview **before = &rewrite.before, **after = &rewrite.after;
    for (uint32_t i = 0; i < MIN(count, MAX_LISTED); i++, before = &(*before)->next, after = &(*after)->next) {
        previewer.room = REWRITE_NODES;
        *before = draw(&previewer, replacements[i].root, depth);
        previewer.room = REWRITE_NODES;
        *after = draw(&previewer, replacements[i].result, 0);
    }
    close_previewer(&previewer);
    return rewrite;
}

void preview_write(Writer *out, const Preview *preview)
{
    for (; preview; preview = preview->next) {
        writer_str(out, preview->head);
        if (preview->operands || preview->attrs.length) {
            writer_char(out, '(');
            preview_write(out, preview->operands);
            if (preview->operands && preview->attrs.length)
                writer_text(out, ", ");
            writer_str(out, preview->attrs);
            writer_char(out, ')');
        }
        if (preview->output)
            writer_printf(out, ".%u", preview->output);
        if (preview->next)
            writer_text(out, ", ");
    }
}

/* The place after a string or a comment that starts at `at`, or else after that one byte. */
static uint32_t skip_token(Str text, uint32_t at)
{
    char first = text.data[at++], last = first == '#' ? '\n' : first;
    if (first != '"' && first != '`' && first != '#')
        return at;
    while (at < text.length && text.data[at] != last)
        at += 1 + (first != '#' && text.data[at] == '\\');
    return at + 1;
}

Span preview_balanced(Span span)
{
    Str text = span.source->text;
    uint32_t start = span.offset, end = span.offset + span.length, open = 0, unopened = 0;
    for (uint32_t at = start; at < end || (open && at < text.length); at = skip_token(text, at)) {
        open += text.data[at] == '(';
        if (text.data[at] == ')' && !open)
            unopened++;
        else if (text.data[at] == ')')
            open--, end = MAX(end, at + 1);
    }
    while (unopened && start)
        unopened -= text.data[--start] == '(';
    return (Span){span.source, start, end - start};
}

Span preview_rule_span(const Rule *rule)
{
    return rule->def.ir ? preview_balanced(rule->def.ir->span) : (Span){0};
}

void preview_write_place(Writer *out, const Rule *rule)
{
    if (!rule->def.decl) {
        writer_text(out, "built in");
        return;
    }
    uint32_t line, column;
    span_position(rule->def.decl->span, &line, &column);
    printable_write(out, str_of(rule->def.decl->span.source->path));
    writer_printf(out, ":%u:%u", line, column);
}
