/* The expressions of graph text. Terms may be very deep, so they are walked with an explicit stack. */
#include <assert.h>

#include "formats/text/reader.h"

static bool read_parameter(Reader *reader, const Expr *expr, Val *value)
{
    const Region *function = graph_region(reader->graph, reader->function.region);
    Suggestion suggestion = {.wrong = expr->name};
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        *value = val_string(str_of(function->parameters[i].name));
        value->kind = VAL_PARAMETER;
        if (str_equal(val_text(*value), expr->name))
            return true;
        suggestion_offer(&suggestion, val_text(*value));
    }
    diag_error(reader->diags, expr->span, "there is no parameter `%.*s`", STR_ARG(expr->name));
    if (!diag_suggest(reader->diags, &suggestion))
        diag_help(reader->diags, "a local function lists its parameters after its inputs: `graph F(x, alpha=1.0)`");
    return false;
}

static bool read_graphs(Reader *reader, const Expr *list, Val *value)
{
    Val *items = arena_new(&reader->graph->arena, Val, list->count);
    *value = val_list(items, list->count);
    expr_each (item, list->first) {
        if (item->kind != EXPR_GRAPH)
            return reader_failed(reader, item->span, "a list of graphs holds nothing else");
        if (!reader_nested(reader, item, items++))
            return false;
    }
    return true;
}

static bool read_blocks(Reader *reader, const Expr *list, Val *value)
{
    Val *items = arena_new(&reader->graph->arena, Val, list->count);
    *value = val_list(items, list->count);
    expr_each (item, list->first) {
        if (item->kind != EXPR_BLOCK)
            return reader_failed(reader, item->span, "a list of blocks holds nothing else");
        if (!reader_block(reader, item, items++))
            return false;
    }
    return true;
}

static bool read_attribute(Reader *reader, const Expr *expr, Val *value)
{
    if (expr->kind == EXPR_LIST && expr->first && expr->first->kind == EXPR_BLOCK)
        return read_blocks(reader, expr, value);
    if (expr->kind == EXPR_GRAPH)
        return reader_nested(reader, expr, value);
    if (expr->kind == EXPR_LIST && expr->first && expr->first->kind == EXPR_GRAPH)
        return read_graphs(reader, expr, value);
    if (expr->kind == EXPR_DOLLAR)
        return read_parameter(reader, expr, value);
    return reader_plain_value(reader, expr, value);
}

/* An upper-case word is a value's name if there is such a value, or if it is typed as a new input is. */
static bool is_variable(const Reader *reader, const Expr *expr, const Expr *parent)
{
    if (expr->kind == EXPR_NAME && parent && parent->kind == EXPR_KEY && !reader_find(reader, expr->name))
        return reader->graph->dialect || !dtype_of_any_width(expr->name);
    if (expr->kind != EXPR_OPERATOR)
        return expr->kind == EXPR_NAME;
    if (span_text(expr->span).data[0] == '`')
        return false;
    return reader_find(reader, expr->name) || (parent && parent->kind == EXPR_TYPED && reader->graph->is_terms &&
                                               !op_find(&reader->graph->ops, expr->name));
}

static bool take_node(NodeId node, Val *value)
{
    *value = val_node(node);
    return node != NO_NODE;
}

static bool read_leaf(Reader *reader, const Expr *expr, const Expr *parent, uint32_t output_count, Val *value)
{
    if (expr->kind == EXPR_BLOCK)
        return reader_failed(reader, expr->span, "a block stands in a list, as in `successors=[^exit]`");
    if (is_variable(reader, expr, parent))
        return take_node(reader_variable(reader, expr), value);
    if (parent && parent->kind == EXPR_KEY)
        return read_attribute(reader, expr, value);
    if (expr->kind == EXPR_OPERATOR)
        return take_node(reader_node(reader, expr, NULL, output_count), value);
    if (expr->kind == EXPR_GRAPH || expr->kind == EXPR_DOLLAR)
        return reader_failed(reader, expr->span, "this can only be the value of an attribute");
    return reader_plain_value(reader, expr, value);
}

/* What was inferred for fewer outputs no longer holds. */
static void add_outputs(Graph *graph, NodeId node, uint32_t count)
{
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        graph_set_type(graph, graph_output(graph, node, i), graph_extra(graph, graph_output(graph, node, i))->declared);
    graph_set_output_count(graph, node, count);
    if (graph->dialect && graph->dialect->infer && !(graph_op_of(graph, node)->flags & OP_DECLARED))
        graph->dialect->infer(graph, node);
}

static bool select_output(Reader *reader, const Expr *expr, Val *value)
{
    Graph *graph = reader->graph;
    NodeId node = NO_NODE;
    if (value->kind == VAL_NODE)
        node = graph_producer(graph, graph_uncaptured(graph, value->id));
    if (graph_op(graph, node) < OP_FIRST)
        return reader_failed(reader, expr->span, "only an operator has outputs to choose from");
    if (expr->value.kind == VAL_NONE)
        return reader_failed(reader, expr->span, "`._` stands only in a pattern");
    int64_t index = MIN(expr->value.integer, INT64_MAX - 1);
    if (index >= graph_output_count(graph, node)) {
        if (!reader_check_outputs(reader, graph_op(graph, node), expr->span, index + 1))
            return false;
        add_outputs(graph, node, (uint32_t)index + 1);
    }
    return take_node(graph_capture(graph, reader->scope->region, graph_output(graph, node, (uint32_t)index)), value);
}

/* Literals beside an earlier, untyped use have already been given a dtype. */
static bool is_typed_too_late(const Graph *graph, NodeId value)
{
    return graph->dialect && graph->is_terms && graph_op(graph, value) == OP_INPUT && graph->nodes[value].refs > 1 &&
           !graph_extra(graph, value)->declared;
}

static bool apply_type(Reader *reader, const Expr *typed, Val *value)
{
    assert(typed->first);
    const Expr *written = typed->first->next;
    const Type *type;
    if (written->next)
        return reader_failed(reader, written->next->span, "only an input of a `graph` can have a default");
    if (!reader_type(reader, written, &type) ||
        !take_node(reader_constant(reader, *value, type, typed->first->span), value))
        return false;
    if (is_typed_too_late(reader->graph, value->id))
        return reader_failed(reader, typed->span, "the type of an input must stand where the input is first read");
    return reader_declare(reader, value->id, type, written->span);
}

/* Replaces the values of an expression's children by its own. */
static bool combine(Reader *reader, const Expr *expr, uint32_t output_count)
{
    if (expr->kind == EXPR_KEY)
        return true;
    if (expr->kind == EXPR_OUTPUT)
        return select_output(reader, expr, &vec_last(&reader->values));
    if (expr->kind == EXPR_TYPED)
        return apply_type(reader, expr, &vec_last(&reader->values));
    assert(expr->kind == EXPR_TERM && reader->values.count >= expr->count);
    reader->values.count -= expr->count;
    NodeId node =
        reader_node(reader, expr, expr->count ? reader->values.items + reader->values.count : NULL, output_count);
    vec_push(reader->graph->heap, &reader->values, val_node(node));
    return node != NO_NODE;
}

static bool enter(Reader *reader, const Expr *expr, const Expr *parent, uint32_t output_count)
{
    if (expr->kind == EXPR_KEY && (!parent || parent->kind != EXPR_TERM))
        return reader_failed(reader, expr->span, "an attribute belongs among the operands of an operator");
    if (expr->kind == EXPR_TERM || expr->kind == EXPR_OUTPUT || expr->kind == EXPR_TYPED || expr->kind == EXPR_KEY) {
        vec_push(reader->graph->heap, &reader->frames, (ReadFrame){expr, expr->first});
        return true;
    }
    Val value = NONE;
    bool read = read_leaf(reader, expr, parent, output_count, &value);
    vec_push(reader->graph->heap, &reader->values, value);
    return read;
}

bool reader_term(Reader *reader, const Expr *expr, uint32_t output_count, Val *value)
{
    size_t base = reader->frames.count;
    bool read = enter(reader, expr, NULL, output_count);
    while (read && reader->frames.count > base) {
        ReadFrame frame = vec_last(&reader->frames);
        if (frame.next) {
            vec_last(&reader->frames).next = frame.expr->kind == EXPR_TERM ? frame.next->next : NULL;
            read = enter(reader, frame.next, frame.expr, 0);
        } else {
            reader->frames.count--;
            read = combine(reader, frame.expr, reader->frames.count == base ? output_count : 0);
        }
    }
    if (read)
        *value = vec_pop(&reader->values);
    return read;
}
