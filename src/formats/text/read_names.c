/* The names and declared types of values, and the constant expressions that types and attributes are written in. */
#include "formats/text/reader.h"
#include "lang/constant.h"

static bool lies_in(Str text, const char *start)
{
    return (uintptr_t)start - (uintptr_t)text.data < text.length;
}

Str reader_name(Reader *reader, const Expr *expr)
{
    if (lies_in(reader->text, expr->name.data))
        return expr->name;
    return arena_str(&reader->graph->arena, expr->name);
}

NodeId reader_find(const Reader *reader, Str name)
{
    NodeId value = NO_NODE;
    for (const Scope *scope = reader->scope; scope && !value; scope = scope->outer)
        value = names_get(&scope->names, name);
    return value;
}

static void report_twice(Reader *reader, const Expr *name, Str first)
{
    diag_error(reader->diags, name->span, "`%.*s` is defined twice", STR_ARG(name->name));
    if (str_equal(first, name->name) && lies_in(reader->text, first.data)) {
        Span place = {name->span.source, (uint32_t)(first.data - reader->text.data), (uint32_t)first.length};
        diag_note(reader->diags, place, "it is first defined here");
    }
    diag_help(reader->diags, "a value never changes, so give this one another name");
}

bool reader_is_label(const Expr *name)
{
    return name->kind == EXPR_NAME && !name->quoted && names_is_label(name->name);
}

bool reader_bind(Reader *reader, Scope *scope, const Expr *name, NodeId value)
{
    Graph *graph = reader->graph;
    if (!name->name.length)
        return reader_failed(reader, name->span, "a name cannot be empty");
    uint32_t *slot = names_at(graph->heap, &scope->names, reader_name(reader, name));
    if (*slot) {
        report_twice(reader, name, graph_name(graph, *slot));
        return false;
    }
    *slot = graph_uncaptured(graph, value);
    return true;
}

bool reader_define(Reader *reader, Scope *scope, const Expr *name, NodeId value)
{
    Graph *graph = reader->graph;
    if (expr_is_name(name, "_"))
        return true;
    if (!reader_bind(reader, scope, name, value))
        return false;
    value = graph_uncaptured(graph, value);
    if (!graph->infos[value].name && !reader_is_label(name))
        graph_set_name(graph, value, reader_name(reader, name));
    return true;
}

static NodeId report_undefined(Reader *reader, const Expr *name)
{
    Suggestion suggestion = {.wrong = name->name};
    for (const Scope *scope = reader->scope; scope; scope = scope->outer)
        names_suggest(&scope->names, reader->graph, &suggestion);
    diag_error(reader->diags, name->span, "`%.*s` is not defined", STR_ARG(name->name));
    if (diag_suggest(reader->diags, &suggestion))
        return NO_NODE;
    if (reader->graph->is_terms && reader->side.like)
        diag_help(reader->diags, "the expected terms can read only the inputs of the other side");
    else
        diag_help(reader->diags, "a value must be an input, or be defined above its readers");
    return NO_NODE;
}

NodeId reader_variable(Reader *reader, const Expr *name)
{
    Graph *graph = reader->graph;
    NodeId value = reader_find(reader, name->name);
    if (expr_is_name(name, "_")) {
        reader_failed(reader, name->span, "`_` cannot be read");
        diag_help(reader->diags, "an omitted input is `none`");
        return NO_NODE;
    }
    if (!value) {
        if (!graph->is_terms || reader->side.like || reader->function.region)
            return report_undefined(reader, name);
        value = graph_add_input(graph, MAIN_REGION);
        if (!reader_define(reader, &reader->main, name, value))
            return NO_NODE;
    }
    return reader->scope->outer ? graph_capture(graph, reader->scope->region, value) : value;
}

bool reader_type(Reader *reader, const Expr *expr, const Type **type)
{
    if (expr->kind == EXPR_LITERAL && expr->value.kind == VAL_TYPE) {
        *type = expr->value.type;
        return true;
    }
    ConstantContext context = {&reader->graph->arena, reader->diags, reader->graph, .work = &reader->work};
    return constant_type(&context, expr, type);
}

static bool report_conflict(Reader *reader, const Type *known, Span span)
{
    Writer text = writer_to_memory(reader->graph->heap);
    type_write(&text, reader->graph->dims, known);
    diag_error(reader->diags, span, "this value already has the type `%s`", writer_contents(&text).data);
    writer_free(&text);
    return false;
}

/* Both last as long as the graph, so neither is copied. */
static const Type *merged(Graph *graph, const Type *known, const Type *type)
{
    return known ? type_merge(&graph->arena, graph->dims, known, type) : type;
}

/* A type that contradicts inference is no error here: models that do so exist, and the dialect warns of them. */
bool reader_declare(Reader *reader, NodeId value, const Type *type, Span span)
{
    Graph *graph = reader->graph;
    value = graph_uncaptured(graph, value);
    bool is_certain = graph_constant(graph, value) || !graph->dialect;
    const Type *known = is_certain ? graph_type(graph, value) : graph_extra(graph, value)->declared;
    if (type_conflicts(graph->dims, known, type))
        return report_conflict(reader, known, span);
    if (graph_constant(graph, value))
        return true;
    graph_edit_extra(graph, value)->declared = merged(graph, graph_extra(graph, value)->declared, type);
    graph_set_type(graph, value, merged(graph, graph_type(graph, value), type));
    return true;
}

bool reader_plain_value(Reader *reader, const Expr *expr, Val *value)
{
    if (expr->kind == EXPR_LITERAL) {
        *value = expr->value;
        return true;
    }
    if (expr->kind == EXPR_CALL && str_is(expr->name, "elided")) {
        reader_failed(reader, expr->span, "this was left out when the graph was printed");
        diag_help(reader->diags, "print the graph with `--full`, or write it with `-o`, to keep long tensors");
        return false;
    }
    ConstantContext context = {&reader->graph->arena, reader->diags, reader->graph, .work = &reader->work};
    return constant_value(&context, expr, value);
}
