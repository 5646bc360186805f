/* The dialect, domains and operators of graph text. */
#include <inttypes.h>

#include "formats/text/reader.h"
#include "graph/ir.h"
#include "lang/arity.h"

enum { MAX_OUTPUTS = 1 << 20, MAX_UNWRITTEN_VALUES = 1 << 21 };

/* They end with NULL. */
static const Dialect *const *known_dialects(const Program *program)
{
    static const Dialect *const none[] = {NULL};
    return program && program->dialects ? program->dialects : none;
}

static const Dialect *dialect_named(const Program *program, Str name)
{
    for (const Dialect *const *dialect = known_dialects(program); *dialect; dialect++)
        if (str_is(name, (*dialect)->name))
            return *dialect;
    return NULL;
}

static bool unknown_dialect(Reader *reader, const Decl *use)
{
    Suggestion suggestion = {.wrong = use->name};
    for (const Dialect *const *known = known_dialects(reader->program); *known; known++)
        suggestion_offer(&suggestion, str_of((*known)->name));
    diag_error(reader->diags, use->span, "there is no dialect `%s`", use->name.data);
    if (!diag_suggest(reader->diags, &suggestion))
        diag_help(reader->diags, "another domain comes after its dialect, and has a version: `use com.acme 1`");
    return false;
}

bool reader_use(Reader *reader, const Decl *use)
{
    Graph *graph = reader->graph;
    if (reader->has_started)
        return reader_failed(reader, use->span, "`use` must come before the graph");
    Val version = NONE;
    if (use->right && !reader_plain_value(reader, use->right, &version))
        return false;
    if (use->right && (version.kind != VAL_INT || version.integer < 1))
        return reader_failed(reader, use->right->span, "a version is a positive integer");
    const Dialect *dialect = dialect_named(reader->program, use->name);
    bool is_ir = str_is(use->name, IR_NAME) && !use->right;
    if ((dialect || is_ir) && (graph->dialect || graph->is_ir))
        return reader_failed(reader, use->span, "the graph already has a dialect");
    if (is_ir) {
        ir_enable(graph);
        return true;
    }
    if (!dialect && (!use->right || (!graph->dialect && !(reader->program && reader->program->dialect))))
        return unknown_dialect(reader, use);
    graph->has_use = true;
    if (dialect)
        graph_set_dialect(graph, dialect);
    if (use->right)
        graph_set_domain(graph, dialect ? (Str){0} : use->name, version.integer);
    return true;
}

void reader_start(Reader *reader)
{
    Graph *graph = reader->graph;
    if (reader->has_started)
        return;
    reader->has_started = true;
    if (!graph->dialect && reader->program && reader->program->uses_ir)
        ir_enable(graph);
    if (!graph->dialect && !graph->is_ir && reader->program)
        graph_set_dialect(graph, reader->program->dialect);
    if (graph->dialect && !graph_version(graph)) {
        int64_t version = program_version(reader->program, (Str){0}, graph->dialect->default_version);
        graph_set_domain(graph, (Str){0}, reader->side.version ? reader->side.version : version);
    }
}

static void meet_operator(Reader *reader, OpId op, const Expr *expr)
{
    Graph *graph = reader->graph;
    while (reader->first_reads.count <= op)
        vec_push(graph->heap, &reader->first_reads, (Span){0});
    reader->first_reads.items[op] = expr_head(expr);
    Str domain = op_domain(expr->name);
    if (graph->dialect && !graph_domain_version(graph, domain))
        graph_set_domain(graph, domain, program_version(reader->program, domain, 1));
}

/* In a dialect, a name is `domain::operator:overload`, of which only the operator is required. */
static bool lacks_operator(Str name)
{
    size_t start = op_domain(name).length;
    if (start || str_starts_with(name, str_of("::")))
        start += 2;
    return start == name.length || name.data[start] == ':';
}

OpId reader_operator(Reader *reader, const Expr *expr)
{
    if (reader->graph->dialect && lacks_operator(expr->name)) {
        reader_failed(reader, expr_head(expr), "an operator is written `Name` or `domain::Name`");
        return 0;
    }
    OpId op = graph_intern_op(reader->graph, expr->name);
    if (!op)
        reader_failed(reader, expr_head(expr), "there are too many different operators");
    else if (op >= reader->first_reads.count || !reader->first_reads.items[op].source)
        meet_operator(reader, op, expr);
    return op;
}

static bool check_input_count(Reader *reader, const Op *op, const Expr *term, uint32_t count)
{
    if (count >= op->min_inputs && count <= op->max_inputs)
        return true;
    arity_report(reader->diags, expr_head(term), op->name, "input", op->min_inputs, op->max_inputs, count);
    return false;
}

/* An error in a test; in a file, which may come from a newer version of its dialect, a warning. */
static void report_unknown(Reader *reader, Span span, const char *message, const Suggestion *suggestion)
{
    if (reader->side.strict)
        diag_error(reader->diags, span, "%s", message);
    else
        diag_warning(reader->diags, span, "%s", message);
    diag_suggest(reader->diags, suggestion);
}

static bool has_attribute(Reader *reader, const Op *op, Suggestion *key)
{
    if (op->flags & OP_IN_DIALECT)
        return reader->graph->dialect->has_operand(op, arena_str(&reader->scratch, key->wrong).data, key);
    for (uint32_t i = 0; i < op->default_count; i++) {
        if (str_is(key->wrong, op->defaults[i].name))
            return true;
        suggestion_offer(key, str_of(op->defaults[i].name));
    }
    return !(op->flags & OP_DECLARED);
}

bool reader_check_operands(Reader *reader, OpId id, const Expr *term, uint32_t input_count)
{
    const Op *op = &reader->graph->ops.ops.items[id];
    bool is_checked = op->flags & OP_DECLARED || (reader->side.strict && op->flags & OP_IN_DIALECT);
    if (is_checked && !check_input_count(reader, op, term, input_count))
        return false;
    if (input_count == term->count)
        return true;
    /* In compiler IR, a declaration lists only the attributes that its rules name. */
    bool takes_any = reader->graph->is_ir && !reader->side.strict;
    expr_each (key, term->first) {
        Suggestion suggestion = {.wrong = key->name};
        if (key->kind == EXPR_KEY && memchr(key->name.data, 0, key->name.length))
            return reader_failed(reader, expr_head(key), "the name of an attribute cannot hold a NUL");
        if (key->kind != EXPR_KEY || takes_any || has_attribute(reader, op, &suggestion))
            continue;
        const char *message =
            arena_printf(&reader->scratch, "`%s` has no attribute `%.*s`", op->name.data, STR_ARG(key->name));
        report_unknown(reader, expr_head(key), message, &suggestion);
    }
    return true;
}

bool reader_check_outputs(Reader *reader, OpId id, Span span, int64_t count)
{
    const Op *op = &reader->graph->ops.ops.items[id];
    uint32_t max = MIN(op->max_outputs, MAX_OUTPUTS);
    if (count > max)
        diag_error(reader->diags, span, "`%s` has at most %u output%s, not %" PRId64, op->name.data, max, plural_s(max),
                   count);
    return count <= max;
}

bool reader_has_room(Reader *reader, Span span)
{
    bool has_room = reader->graph->node_count <= reader->text.length + MAX_UNWRITTEN_VALUES;
    if (!has_room)
        diag_error(reader->diags, span, "the graph has over %d outputs that its text does not name",
                   MAX_UNWRITTEN_VALUES);
    return has_room;
}

void reader_check_operators(Reader *reader)
{
    const Graph *graph = reader->graph;
    for (OpId id = OP_FIRST;
         (graph->dialect || (reader->side.strict && !graph->is_ir)) && id < reader->first_reads.count; id++) {
        const Op *op = &graph->ops.ops.items[id];
        if (!reader->first_reads.items[id].source || op->flags & (OP_DECLARED | OP_IN_DIALECT) ||
            op_domain(op->name).length || intmap_get(&reader->functions, id))
            continue;
        Suggestion suggestion = {.wrong = op->name};
        if (graph->dialect)
            graph->dialect->suggest_op(graph->dialect, &suggestion);
        vec_each (other, &graph->ops.ops)
            if (other->flags & OP_DECLARED)
                suggestion_offer(&suggestion, other->name);
        const char *message = arena_printf(&reader->scratch, "%s has no operator `%s`",
                                           graph->dialect ? graph->dialect->name : "this file", op->name.data);
        report_unknown(reader, reader->first_reads.items[id], message, &suggestion);
    }
}
