/* Graph text to a graph: bare terms, graphs with their inputs, statements and outputs, and local functions. */
#include "formats/text/reader.h"
#include "syntax/parse.h"

static bool is_name(const Expr *expr)
{
    return expr->kind == EXPR_NAME || expr->kind == EXPR_OPERATOR;
}

/* The type after the colon, or NULL if there is no colon. */
static bool read_annotation(Reader *reader, const Expr *expr, const Type **type)
{
    *type = NULL;
    return expr->kind != EXPR_TYPED || reader_type(reader, expr->first->next, type);
}

static bool read_initial(Reader *reader, NodeId input, const Expr *expr, const Type *type)
{
    Graph *graph = reader->graph;
    Val value;
    if (!reader_plain_value(reader, expr, &value))
        return false;
    NodeId draft = operand_to_node(graph, value, type_dtype(type));
    if (!draft || (type_dtype(type) && graph_constant(graph, draft)->dtype != type_dtype(type)))
        return reader_failed(reader, expr->span, "this is no constant of the input's type");
    graph_edit_extra(graph, input)->initial = tensor_retain(graph_constant(graph, draft));
    graph_release(graph, draft);
    return true;
}

/* The newest input of a test's expected side gets the type of the other side's input in its place. */
static void borrow_type(Reader *reader, NodeId input)
{
    Graph *graph = reader->graph, *like = reader->side.like;
    size_t index = graph_region(graph, MAIN_REGION)->inputs.count - 1;
    const IdVec *lenders = &graph_region(like, MAIN_REGION)->inputs;
    if (index >= lenders->count)
        return;
    const Type *type = graph_extra(like, lenders->items[index])->declared;
    graph_edit_extra(graph, input)->declared = type;
    graph_set_type(graph, input, graph->dialect ? type : graph_type(like, lenders->items[index]));
}

static bool read_input(Reader *reader, const Expr *expr)
{
    const Type *type;
    if (!is_name(expr_untyped(expr)))
        return reader_failed(reader, expr->span, "an input is a name, perhaps with a type: `x: f32[N, 8]`");
    NodeId input = graph_add_input(reader->graph, reader->scope->region);
    if (!reader_define(reader, reader->scope, expr_untyped(expr), input) || !read_annotation(reader, expr, &type))
        return false;
    if (reader->side.like && reader->scope == &reader->main)
        borrow_type(reader, input);
    if (type && !reader_declare(reader, input, type, expr->span))
        return false;
    return expr->kind != EXPR_TYPED || expr->count < 3 || read_initial(reader, input, expr_child(expr, 2), type);
}

/* `parameters` is NULL unless the graph is a function. */
static bool read_parameter_default(Reader *reader, const Expr *key, Attr *parameters)
{
    Graph *graph = reader->graph;
    Region *function = graph_region(graph, reader->scope->region);
    Val value;
    if (!parameters) {
        reader_failed(reader, key->span, "only a local function has parameters");
        diag_help(reader->diags, "an input with a default has a type: `x: f32[] = 1.0`");
        return false;
    }
    if (!reader_plain_value(reader, key->first, &value))
        return false;
    function->parameters = parameters;
    parameters[function->parameter_count++] =
        (Attr){arena_str(&graph->arena, key->name).data, val_copy(&graph->arena, value), NULL};
    return true;
}

static bool read_inputs(Reader *reader, const Expr *list)
{
    Attr *parameters = NULL;
    if (reader->scope == &reader->function)
        parameters = arena_new(&reader->graph->arena, Attr, list->count);
    expr_each (item, list->first) {
        if (item->kind == EXPR_KEY && !read_parameter_default(reader, item, parameters))
            return false;
        if (item->kind != EXPR_KEY && !read_input(reader, item))
            return false;
    }
    return true;
}

static bool assign(Reader *reader, const Expr *target, Val value, Span span)
{
    const Type *type;
    if (!read_annotation(reader, target, &type))
        return false;
    NodeId node = reader_constant(reader, value, type, span);
    if (!node || (type && !reader_declare(reader, node, type, target->span)))
        return false;
    target = expr_untyped(target);
    if (is_name(target))
        return reader_define(reader, reader->scope, target, node);
    if (target->kind != EXPR_LITERAL || target->value.kind != VAL_NONE || reader->graph->infos[node].name ||
        graph_op(reader->graph, graph_producer(reader->graph, node)) < OP_FIRST)
        return reader_failed(reader, target->span, "a name, `_`, or `none` for an omitted output must stand here");
    graph_edit_extra(reader->graph, node)->omitted = true;
    return true;
}

bool reader_statement(void *context, const Expr *statement)
{
    Reader *reader = context;
    Graph *graph = reader->graph;
    if (statement->kind == EXPR_BLOCK)
        return reader_start_block(reader, statement);
    uint32_t count = statement->count - 1;
    const Expr *target = statement->first, *expr = expr_child(statement, count);
    NodeId plain = count == 1 && is_name(target) ? reader_plain_node(reader, expr) : NO_NODE;
    if (plain)
        return reader_define(reader, reader->scope, target, plain);
    Val value;
    if ((graph->is_ir && !read_annotation(reader, target, &reader->stated)) ||
        !reader_term(reader, expr, count > 1 ? count : 0, &value))
        return false;
    reader->stated = NULL;
    if (count == 1 && reader_is_label(expr))
        return reader_bind(reader, reader->scope, target, value.id);
    if (count == 1)
        return assign(reader, target, value, expr->span);
    if ((expr->kind != EXPR_TERM && expr->kind != EXPR_OPERATOR) || graph->infos[value.id].name ||
        graph_output_count(graph, value.id) < count)
        return reader_failed(reader, expr->span, "several names need an operator with as many outputs");
    for (uint32_t i = 0; i < count; i++, target = target->next)
        if (!assign(reader, target, val_node(graph_output(graph, value.id, i)), expr->span))
            return false;
    return true;
}

/* An output of a test's expected side has the type that a typed operator gives the other side's. */
static const Type *borrowed_output_type(const Reader *reader, size_t index)
{
    Graph *like = reader->side.like;
    if (!like || reader->scope != &reader->main)
        return NULL;
    NodeId output = graph_operand(like, graph_region(like, MAIN_REGION)->result, (uint32_t)index);
    return signature_of(like, output) ? graph_type(like, output) : NULL;
}

static NodeId read_output(Reader *reader, const Expr *expr, const Type *type, size_t index)
{
    Val value;
    if (!type)
        type = borrowed_output_type(reader, index);
    if (!reader_term(reader, expr, 0, &value))
        return NO_NODE;
    NodeId node = reader_constant(reader, value, type, expr->span);
    if (node && val_is_number(value) && !type)
        reader_mark_vague(reader, node, VAGUE_DTYPE_AND_SHAPE);
    return node;
}

/* Empty unless the output is a name. A value of an outer graph does not lend its name. */
static Str output_name(Reader *reader, const Expr *expr, NodeId value)
{
    if (is_name(expr) && !reader_is_label(expr) &&
        names_get(&reader->scope->names, expr->name) == graph_uncaptured(reader->graph, value))
        return reader_name(reader, expr);
    return (Str){0};
}

static bool read_outputs(Reader *reader, const Expr *list)
{
    Graph *graph = reader->graph;
    NodeId *values = arena_new(&graph->arena, NodeId, list->count);
    RegionOutput *outputs = arena_new(&graph->arena, RegionOutput, list->count);
    uint32_t count = 0;
    expr_each (item, list->first) {
        if (!read_annotation(reader, item, &outputs[count].declared))
            return false;
        values[count] = read_output(reader, expr_untyped(item), outputs[count].declared, count);
        if (!values[count])
            return false;
        if (!graph_type(graph, values[count]) && graph_op(graph, values[count]) != OP_CAPTURE)
            graph_set_type(graph, values[count], outputs[count].declared);
        outputs[count].name = output_name(reader, expr_untyped(item), values[count]);
        count++;
    }
    graph_set_outputs(graph, reader->scope->region, values, count);
    graph_region(graph, reader->scope->region)->outputs = outputs;
    return reader_end_blocks(reader);
}

static bool read_body(Reader *reader, const Expr *expr)
{
    graph_region(reader->graph, reader->scope->region)->name = reader_name(reader, expr);
    if (!read_inputs(reader, expr->first))
        return false;
    expr_each (statement, expr_child(expr, 1)->first)
        if (!reader_statement(reader, statement))
            return false;
    return read_outputs(reader, expr_child(expr, 2));
}

bool reader_nested(Reader *reader, const Expr *expr, Val *value)
{
    Scope *outer = reader->scope;
    if (outer->depth + 1 >= MAX_NESTING)
        return reader_failed(reader, expr->span, "graphs are nested too deeply");
    Scope scope = {graph_add_region(reader->graph, REGION_NESTED, outer->region), outer->depth + 1, .outer = outer,
                   .frame_count = reader->frames.count};
    const Type *stated = reader->stated;
    reader->scope = &scope;
    reader->stated = NULL;
    bool read = read_body(reader, expr);
    reader->stated = stated;
    reader->scope = outer;
    names_free(reader->graph->heap, &scope.names);
    *value = val_id(VAL_REGION, scope.region);
    return read;
}

static bool read_bare_term(void *context, const Expr *term)
{
    Reader *reader = context;
    reader_start(reader);
    if (graph_region(reader->graph, MAIN_REGION)->result)
        return reader_failed(reader, term->span, "a bare term cannot follow a `graph`");
    reader->graph->is_terms = true;
    NodeId value = read_output(reader, term, NULL, reader->term_outputs.count);
    vec_push(reader->graph->heap, &reader->term_outputs, value);
    return value != NO_NODE;
}

static bool begin_function(Reader *reader, const Expr *head)
{
    Graph *graph = reader->graph;
    if (head->kind != EXPR_TERM) {
        reader_failed(reader, expr_head(head), "there is already a main graph");
        diag_help(reader->diags, "the main graph comes first; a local function is named like an operator");
        return false;
    }
    OpId op = reader_operator(reader, head);
    if (!op)
        return false;
    if ((*intmap_at(graph->heap, &reader->functions, op))++)
        return reader_failed(reader, expr_head(head), "this function is defined twice");
    reader->function.region = graph_add_region(graph, REGION_FUNCTION, MAIN_REGION);
    reader->scope = &reader->function;
    graph_region(graph, reader->function.region)->function = op;
    graph_region(graph, reader->function.region)->foreign = graph->ops.ops.items[op].flags & OP_IN_DIALECT;
    return true;
}

bool reader_begin_graph(void *context, const Expr *head)
{
    Reader *reader = context;
    Graph *graph = reader->graph;
    reader_start(reader);
    if ((graph->is_terms || graph_region(graph, MAIN_REGION)->result) && !begin_function(reader, head))
        return false;
    graph_region(graph, reader->scope->region)->name = reader_name(reader, head);
    return read_inputs(reader, head);
}

bool reader_end_graph(void *context, const Expr *outputs)
{
    Reader *reader = context;
    bool read = read_outputs(reader, outputs);
    names_free(reader->graph->heap, &reader->scope->names);
    reader->function.region = MAIN_REGION;
    reader->scope = &reader->main;
    return read;
}

static bool use_domain(void *context, const Decl *use)
{
    return reader_use(context, use);
}

void reader_open(Reader *reader, Graph *graph, const Source *source, const Program *program, Diags *diags)
{
    *reader = (Reader){graph, program, diags, source->text, .scratch = {.heap = graph->heap}};
    reader->main.region = graph_add_region(graph, REGION_MAIN, MAIN_REGION);
    reader->scope = &reader->main;
    graph->path = source->path;
}

bool reader_close(Reader *reader, bool read, size_t earlier_errors)
{
    Graph *graph = reader->graph;
    if (read) {
        if (graph->is_terms)
            graph_set_outputs(graph, MAIN_REGION, reader->term_outputs.items, (uint32_t)reader->term_outputs.count);
        reader_check_operators(reader);
        read = !graph->is_terms || reader_end_blocks(reader);
    }
    if (read)
        graph_finish(graph);
    read = read && reader_check_blocks(reader);
    vec_free(graph->heap, &reader->node_spans);
    vec_free(graph->heap, &reader->block_spans);
    intmap_free(graph->heap, &reader->namesakes);
    arena_free(&reader->scratch);
    names_free(graph->heap, &reader->main.names);
    vec_free(graph->heap, &reader->term_outputs);
    vec_free(graph->heap, &reader->frames);
    vec_free(graph->heap, &reader->values);
    vec_free(graph->heap, &reader->first_reads);
    intmap_free(graph->heap, &reader->built);
    intmap_free(graph->heap, &reader->integers);
    intmap_free(graph->heap, &reader->functions);
    return read && reader->diags->errors == earlier_errors;
}

bool text_read(Graph *graph, const Source *source, const Program *program, Diags *diags)
{
    Reader reader;
    reader_open(&reader, graph, source, program, diags);
    size_t errors = diags->errors;
    GraphSink sink = {&reader, use_domain, read_bare_term, reader_begin_graph, reader_statement, reader_end_graph};
    bool read = parse_graph_text(graph->heap, source, &sink, diags);
    if (read && !graph->is_terms && !graph_region(graph, MAIN_REGION)->result)
        read = reader_failed(&reader, SPAN_OF_FILE(source->path), "there is no term and no graph");
    return reader_close(&reader, read, errors);
}

/* Expected terms have all the inputs of the other side. */
static void borrow_inputs(Reader *reader)
{
    Graph *graph = reader->graph, *like = reader->side.like;
    vec_each (input, &graph_region(like, MAIN_REGION)->inputs) {
        NodeId copy = graph_add_input(graph, MAIN_REGION);
        graph_set_name(graph, copy, graph_name(like, *input));
        *names_at(graph->heap, &reader->main.names, graph_name(like, *input)) = copy;
        borrow_type(reader, copy);
    }
}

bool text_read_side(Graph *graph, const TextSide *side, const Program *program, Diags *diags)
{
    Reader reader;
    reader_open(&reader, graph, side->terms->span.source, program, diags);
    reader.side = *side;
    size_t errors = diags->errors;
    reader_start(&reader);
    if (side->like)
        graph->dims = side->like->dims;
    if (side->terms->kind == EXPR_GRAPH && !side->terms->next)
        return reader_close(&reader, read_body(&reader, side->terms), errors);
    if (side->like)
        borrow_inputs(&reader);
    bool read = true;
    for (const Expr *term = side->terms; term && read; term = term->next)
        read = read_bare_term(&reader, term);
    return reader_close(&reader, read, errors);
}
