#include "observe/preview.h"

#include "base/printable.h"
#include "formats/text/spell.h"
#include "graph/equal.h"

/* A value without a name says nothing as a leaf, so it is drawn a little deeper. */
enum { REWRITE_NODES = 48, UNNAMED_DEPTH = 2, BINDING_NODES = 8, MAX_LISTED = 12 };

typedef struct Sketcher {
    Arena *arena;
    Graph *graph;
    Writer text;
    IntMap leaves; /* values that the pattern does not look into */
    uint32_t room; /* for further nodes, which also bounds the recursion */
} Sketcher;

static Sketcher open_sketcher(Arena *arena, Graph *graph, uint32_t room)
{
    return (Sketcher){arena, graph, writer_to_memory(arena->heap), .room = room};
}

static void close_sketcher(Sketcher *sketcher)
{
    writer_free(&sketcher->text);
    intmap_free(sketcher->arena->heap, &sketcher->leaves);
}

static Str take_text(Sketcher *sketcher)
{
    Str text = arena_str(sketcher->arena, writer_contents(&sketcher->text));
    sketcher->text.length = 0;
    return text;
}

static ValuePrinter value_printer_of(Sketcher *sketcher)
{
    return (ValuePrinter){sketcher->graph, &sketcher->graph->ops, &sketcher->text, true};
}

static Str label_of(Sketcher *sketcher, NodeId value)
{
    const Graph *graph = sketcher->graph;
    NodeId node = graph_producer(graph, value);
    if (graph_name(graph, value).length)
        spell_name(&sketcher->text, graph_name(graph, value));
    else if (graph->links && graph_has(graph, node, NODE_ATTACHED))
        writer_printf(&sketcher->text, node == value ? "%%%u" : "%%%u.%u", graph->links[node].serial,
                      graph_output_index(graph, value));
    return take_text(sketcher);
}

static Str constant_of(Sketcher *sketcher, const Tensor *tensor)
{
    ValuePrinter value_printer = value_printer_of(sketcher);
    (spell_has_literal(tensor) ? spell_elements : spell_tensor)(&value_printer, tensor);
    return take_text(sketcher);
}

static Str attrs_of(Sketcher *sketcher, NodeId node)
{
    const NodeExtra *extra = graph_extra(sketcher->graph, node);
    ValuePrinter value_printer = value_printer_of(sketcher);
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        writer_text(value_printer.out, i ? ", " : "");
        spell_key(value_printer.out, extra->attrs[i].name);
        writer_char(value_printer.out, '=');
        spell_value(&value_printer, extra->attrs[i].value);
    }
    return take_text(sketcher);
}

static Sketch *new_leaf(Arena *arena, Str head)
{
    Sketch *leaf = arena_new(arena, Sketch, 1);
    leaf->head = head;
    return leaf;
}

static Sketch *draw(Sketcher *sketcher, NodeId value, int depth);

static void draw_operator(Sketcher *sketcher, Sketch *sketch, NodeId node, int depth)
{
    Graph *graph = sketcher->graph;
    spell_operator(&sketcher->text, graph_op_of(graph, node)->name);
    sketch->head = take_text(sketcher);
    sketch->attrs = attrs_of(sketcher, node);
    sketch->is_operator = true;
    Sketch **last = &sketch->operands;
    for (uint32_t i = 0, arity = equal_arity(graph, node); i < arity; i++, last = &(*last)->next) {
        if (!sketcher->room || depth <= -UNNAMED_DEPTH) {
            *last = new_leaf(sketcher->arena, str_of("..."));
            return;
        }
        NodeId operand = graph_operand(graph, node, i);
        bool is_chain = sketcher->leaves.count && operand && graph_op(graph, operand) == graph_op(graph, node) &&
                        graph_op_of(graph, node)->flags & OP_ASSOCIATIVE;
        *last = draw(sketcher, operand, is_chain && depth > 0 ? depth : depth - 1);
    }
}

static Sketch *draw(Sketcher *sketcher, NodeId value, int depth)
{
    Graph *graph = sketcher->graph;
    sketcher->room -= sketcher->room > 0;
    if (!value)
        return new_leaf(sketcher->arena, str_of("none"));
    value = graph_uncaptured(graph, value);
    NodeId node = graph_producer(graph, value);
    const Tensor *tensor = graph_constant(graph, value);
    bool is_named = graph_name(graph, value).length;
    Sketch *sketch = new_leaf(sketcher->arena, label_of(sketcher, value));
    sketch->label = sketch->head;
    sketch->is_new = graph->links && !graph_has(graph, node, NODE_ATTACHED);
    depth = sketch->is_new ? 1 : intmap_get(&sketcher->leaves, value) ? MIN(depth, 0) : depth;
    if (tensor && (!is_named || spell_has_literal(tensor))) {
        sketch->head = constant_of(sketcher, tensor);
    } else if (graph_op(graph, node) >= OP_FIRST && (depth > 0 || !is_named)) {
        sketch->output = graph_output_index(graph, value);
        sketch->is_context = depth <= 0;
        draw_operator(sketcher, sketch, node, depth);
    }
    return sketch;
}

Str sketch_label(Arena *arena, Graph *graph, NodeId value)
{
    Sketcher sketcher = open_sketcher(arena, graph, 0);
    Str label = label_of(&sketcher, graph_uncaptured(graph, value));
    close_sketcher(&sketcher);
    return label;
}

Sketch *sketch_term(Arena *arena, Graph *graph, NodeId value, uint32_t depth, uint32_t max_nodes)
{
    Sketcher sketcher = open_sketcher(arena, graph, max_nodes);
    Sketch *sketch = draw(&sketcher, value, (int)MIN(depth, max_nodes));
    close_sketcher(&sketcher);
    return sketch;
}

Sketch *sketch_above(Arena *arena, Graph *graph, NodeId value, const IntMap *leaves, uint32_t max_nodes)
{
    Sketcher sketcher = open_sketcher(arena, graph, max_nodes);
    sketcher.leaves = *leaves;
    Sketch *sketch = draw(&sketcher, value, (int)max_nodes);
    writer_free(&sketcher.text);
    return sketch;
}

static void note_leaves(Sketcher *sketcher, Val value)
{
    if (value.kind == VAL_NODE)
        *intmap_at(sketcher->arena->heap, &sketcher->leaves, graph_uncaptured(sketcher->graph, value.id)) = true;
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        note_leaves(sketcher, value.items[i]);
}

static void write_bound(Sketcher *sketcher, Writer *out, Val value)
{
    if (value.kind == VAL_NODE) {
        sketcher->room = BINDING_NODES;
        sketch_write(out, draw(sketcher, value.id, 0));
    } else if (value.kind == VAL_LIST) {
        writer_char(out, '[');
        for (uint32_t i = 0; i < MIN(value.count, MAX_LISTED); i++) {
            writer_text(out, i ? ", " : "");
            write_bound(sketcher, out, value.items[i]);
        }
        writer_text(out, value.count > MAX_LISTED ? ", ...]" : "]");
    } else {
        spell_value(&(ValuePrinter){sketcher->graph, &sketcher->graph->ops, out, true}, value);
    }
}

static void draw_bindings(Sketcher *sketcher, const Matcher *matcher, RewriteSketch *rewrite)
{
    const RuleVariable *variable;
    Val value;
    for (; matcher_binding(matcher, rewrite->binding_count, &variable, &value); rewrite->binding_count++)
        if (variable->is_leaf)
            note_leaves(sketcher, value);
    rewrite->bindings = arena_new(sketcher->arena, SketchBinding, rewrite->binding_count);
    Writer out = writer_to_memory(sketcher->arena->heap);
    for (uint32_t i = 0; matcher_binding(matcher, i, &variable, &value); i++, out.length = 0) {
        write_bound(sketcher, &out, value);
        rewrite->bindings[i] = (SketchBinding){variable->name, arena_str(sketcher->arena, writer_contents(&out))};
    }
    writer_free(&out);
}

RewriteSketch sketch_rewrite(Arena *arena, Graph *graph, const Matcher *matcher, const Rule *rule)
{
    RewriteSketch rewrite = {.rule = rule};
    if (matcher_is_whole(rule))
        return rewrite;
    Sketcher sketcher = open_sketcher(arena, graph, 0);
    draw_bindings(&sketcher, matcher, &rewrite);
    uint32_t count;
    const Replacement *replacements = matcher_replacements(matcher, &count);
    int depth = (int)MIN(matcher_pattern_depth(matcher), REWRITE_NODES);
    Sketch **before = &rewrite.before, **after = &rewrite.after;
    for (uint32_t i = 0; i < MIN(count, MAX_LISTED); i++, before = &(*before)->next, after = &(*after)->next) {
        sketcher.room = REWRITE_NODES;
        *before = draw(&sketcher, replacements[i].root, depth);
        sketcher.room = REWRITE_NODES;
        *after = draw(&sketcher, replacements[i].result, 0);
    }
    close_sketcher(&sketcher);
    return rewrite;
}

void sketch_write(Writer *out, const Sketch *sketch)
{
    for (; sketch; sketch = sketch->next) {
        writer_str(out, sketch->head);
        if (sketch->operands || sketch->attrs.length) {
            writer_char(out, '(');
            sketch_write(out, sketch->operands);
            writer_text(out, sketch->operands && sketch->attrs.length ? ", " : "");
            writer_str(out, sketch->attrs);
            writer_char(out, ')');
        }
        if (sketch->output)
            writer_printf(out, ".%u", sketch->output);
        writer_text(out, sketch->next ? ", " : "");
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

Span sketch_balanced(Span span)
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

static Span join_all(Span span, const Expr *exprs)
{
    expr_each (expr, exprs)
        if (expr->span.offset + expr->span.length > span.offset + span.length)
            span = span_join(span, expr->span);
    return span;
}

Span sketch_rule_span(const Rule *rule)
{
    const Decl *decl = rule->def.decl;
    return decl ? sketch_balanced(join_all(join_all(decl->span, decl->right), decl->clauses)) : (Span){0};
}

void sketch_write_place(Writer *out, const Rule *rule)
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
