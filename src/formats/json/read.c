/* JSON to a graph. Each node becomes the tree of a statement of graph text, whose reader builds and checks it.
 * A function that gives a tree gives NULL after an error. */
#include "base/printable.h"
#include "formats/json/decoder.h"
#include "formats/json/json_graph.h"
#include "formats/text/reader.h"
#include "graph/ir.h"

/* What all graphs have. */
typedef struct Body {
    const Json *whole, *name, *inputs, *nodes, *outputs;
} Body;

/* Trees */

/* A tree that children are being added to. */
typedef struct Parent {
    Expr *expr, *last;
} Parent;

static Expr *new_expr(Decoder *decoder, ExprKind kind, const Json *place)
{
    Expr *expr = arena_new(&decoder->scratch, Expr, 1);
    *expr = (Expr){kind, .depth = 1, .span = json_span(decoder->source, place)};
    return expr;
}

static bool add(Parent *parent, Expr *child)
{
    if (!child)
        return false;
    if (parent->last)
        parent->last->next = child;
    else
        parent->expr->first = child;
    parent->last = child;
    parent->expr->count++;
    return true;
}

typedef Expr *ItemReader(Decoder *decoder, const Json *item);

/* The list may be absent. */
static bool add_each(Decoder *decoder, Parent *parent, const Json *list, ItemReader *read)
{
    if (!decoder_expect(decoder, list, JSON_LIST))
        return false;
    json_each (item, list)
        if (!add(parent, read(decoder, item)))
            return false;
    return true;
}

static Expr *read_word(Decoder *decoder, ExprKind kind, const Json *json)
{
    Expr *word = new_expr(decoder, kind, json);
    return decoder_name(decoder, json, &word->name) ? word : NULL;
}

static Expr *read_literal(Decoder *decoder, const Json *json)
{
    Expr *literal = new_expr(decoder, EXPR_LITERAL, json);
    return decoder_value(decoder, json, &literal->value) ? literal : NULL;
}

/* Values where they are defined and read */

static Expr *read_name(Decoder *decoder, const Json *json)
{
    Expr *name = read_word(decoder, EXPR_NAME, json);
    if (name)
        name->quoted = json->kind != JSON_STRING || !names_is_label(name->name);
    return name;
}

/* The type and the default may be absent. */
static Expr *with_type(Decoder *decoder, Expr *name, const Json *type, const Json *initial)
{
    if (!name || (!type && !initial))
        return name;
    const Json *place = type ? type : initial;
    Parent typed = {.expr = new_expr(decoder, EXPR_TYPED, place)};
    Expr *literal = new_expr(decoder, EXPR_LITERAL, place);
    literal->value = (Val){.kind = VAL_TYPE};
    add(&typed, name);
    add(&typed, literal);
    if (type && !decoder_type(decoder, type, &literal->value.type))
        return NULL;
    if (initial && !add(&typed, read_literal(decoder, initial)))
        return NULL;
    return typed.expr;
}

static bool is_described(Decoder *decoder, const Json *json)
{
    return json->kind == JSON_OBJECT && !decoder_is_text(decoder, json);
}

static Expr *read_input(Decoder *decoder, const Json *json)
{
    const Json *name = json, *type = NULL, *initial = NULL;
    const JsonField fields[] = {{"name", &name, true}, {"type", &type, false}, {"default", &initial, false}, {0}};
    if (is_described(decoder, json) && !decoder_fields(decoder, json, "an input", fields))
        return NULL;
    return with_type(decoder, read_name(decoder, name), type, initial);
}

static Expr *read_definition(Decoder *decoder, const Json *json)
{
    const Json *name = json, *type = NULL;
    const JsonField fields[] = {{"name", &name, true}, {"type", &type, false}, {0}};
    if (is_described(decoder, json) && !decoder_fields(decoder, json, "a value", fields))
        return NULL;
    return with_type(decoder, read_name(decoder, name), type, NULL);
}

static Expr *read_target(Decoder *decoder, const Json *json)
{
    if (json->kind == JSON_NULL)
        return read_literal(decoder, json);
    return read_definition(decoder, json);
}

static Expr *read_operand(Decoder *decoder, const Json *json)
{
    if (json->kind == JSON_STRING && !json->length) {
        decoder_fail(decoder, json, "a name cannot be empty");
        diag_help(decoder->diags, "an input that is left out is `null`");
        return NULL;
    }
    if (decoder_is_text(decoder, json))
        return read_name(decoder, json);
    if (decoder_member(decoder, json, "op")) {
        decoder_fail(decoder, json, "a node cannot stand inside another");
        diag_help(decoder->diags, "put it above this one in `nodes`, and write the name of its output here");
        return NULL;
    }
    if (json->kind == JSON_LIST && json->count && json[1].kind == JSON_STRING) {
        decoder_fail(decoder, json, "the inputs of a node are one flat list");
        diag_help(decoder->diags, "a constant of strings is a tensor: `{\"dtype\": \"string\", \"data\": [\"a\"]}`");
        return NULL;
    }
    return read_literal(decoder, json);
}

/* Attributes */

static Expr *read_nested(Decoder *decoder, const Json *json);

static Expr *read_block_name(Decoder *decoder, const Json *json)
{
    if (decoder->graph->is_ir)
        return read_word(decoder, EXPR_BLOCK, json);
    decoder_fail(decoder, json, "only compiler IR has blocks");
    diag_help(decoder->diags, "give the graph `\"dialect\": \"" IR_NAME "\"`");
    return NULL;
}

/* The value of an object's only key, if it is this one. */
static const Json *tagged(Decoder *decoder, const Json *json, const char *key)
{
    return json->count == 1 ? decoder_member(decoder, json, key) : NULL;
}

static Expr *read_attribute_item(Decoder *decoder, const Json *json)
{
    const Json *graph = tagged(decoder, json, "graph"), *block = tagged(decoder, json, "block");
    if (graph)
        return read_nested(decoder, graph);
    if (block)
        return read_block_name(decoder, block);
    return read_literal(decoder, json);
}

static Expr *read_attribute(Decoder *decoder, const Json *json)
{
    const Json *parameter = tagged(decoder, json, "parameter");
    if (parameter)
        return read_word(decoder, EXPR_DOLLAR, parameter);
    if (json->kind == JSON_LIST && json->count &&
        (tagged(decoder, json + 1, "graph") || tagged(decoder, json + 1, "block"))) {
        Parent list = {.expr = new_expr(decoder, EXPR_LIST, json)};
        return add_each(decoder, &list, json, read_attribute_item) ? list.expr : NULL;
    }
    if (tagged(decoder, json, "block")) {
        decoder_fail(decoder, json, "a block stands in a list");
        return NULL;
    }
    return read_attribute_item(decoder, json);
}

/* The map may be absent. */
static bool add_keys(Decoder *decoder, Parent *parent, const Json *map, ItemReader *read)
{
    if (!decoder_expect_map(decoder, map))
        return false;
    json_each (item, map) {
        const Json *name, *value;
        if (!decoder_entry(decoder, map, item, &name, &value))
            return false;
        Parent key = {.expr = read_word(decoder, EXPR_KEY, name)};
        if (!add(parent, key.expr) || !add(&key, read(decoder, value)))
            return false;
    }
    return true;
}

/* Nodes */

/* Without outputs, a node has one that nothing reads. */
static Expr *assign(Decoder *decoder, const Json *node, const Json *outputs, Expr *value)
{
    Parent statement = {.expr = new_expr(decoder, EXPR_ASSIGN, node)};
    if (!value || !add_each(decoder, &statement, outputs, read_target))
        return NULL;
    if (!statement.last) {
        Expr *unread = new_expr(decoder, EXPR_NAME, node);
        unread->name = str_of("_");
        add(&statement, unread);
    }
    add(&statement, value);
    return statement.expr;
}

static Expr *read_constant(Decoder *decoder, const Json *json)
{
    const Json *value, *outputs;
    const JsonField fields[] = {{"const", &value, true}, {"outputs", &outputs, false}, {0}};
    if (!decoder_fields(decoder, json, "a constant", fields))
        return NULL;
    return assign(decoder, json, outputs, read_literal(decoder, value));
}

static Expr *read_label(Decoder *decoder, const Json *json)
{
    const Json *name, *arguments;
    const JsonField fields[] = {{"block", &name, true}, {"arguments", &arguments, false}, {0}};
    if (!decoder_fields(decoder, json, "a block", fields))
        return NULL;
    Parent label = {.expr = read_block_name(decoder, name)};
    return label.expr && add_each(decoder, &label, arguments, read_definition) ? label.expr : NULL;
}

static Expr *read_node(Decoder *decoder, const Json *json)
{
    if (decoder_member(decoder, json, "const"))
        return read_constant(decoder, json);
    if (decoder_member(decoder, json, "block"))
        return read_label(decoder, json);
    const Json *op, *inputs, *attributes, *outputs;
    const JsonField fields[] = {{"op", &op, true},
                                {"inputs", &inputs, false},
                                {"attributes", &attributes, false},
                                {"outputs", &outputs, false},
                                {0}};
    if (!decoder_fields(decoder, json, "a node", fields))
        return NULL;
    Parent term = {.expr = read_word(decoder, EXPR_TERM, op)};
    if (!term.expr || !add_each(decoder, &term, inputs, read_operand) ||
        !add_keys(decoder, &term, attributes, read_attribute))
        return NULL;
    return assign(decoder, json, outputs, term.expr);
}

/* Graphs */

/* An output that has a `value` is another name for that, which takes a statement. */
static Expr *read_output(Decoder *decoder, const Json *json, Parent *statements)
{
    const Json *name = json, *type = NULL, *value = NULL;
    const JsonField fields[] = {{"name", &name, true}, {"type", &type, false}, {"value", &value, false}, {0}};
    if (is_described(decoder, json) && !decoder_fields(decoder, json, "an output", fields))
        return NULL;
    if (value) {
        Parent alias = {.expr = new_expr(decoder, EXPR_ASSIGN, json)};
        if (!add(&alias, read_name(decoder, name)) || !add(&alias, read_name(decoder, value)))
            return NULL;
        if (!str_equal(alias.expr->first->name, alias.last->name))
            add(statements, alias.expr);
    }
    return with_type(decoder, read_name(decoder, name), type, NULL);
}

static Expr *read_outputs(Decoder *decoder, const Json *list, Parent *statements)
{
    Parent outputs = {.expr = new_expr(decoder, EXPR_LIST, list)};
    if (!decoder_expect(decoder, list, JSON_LIST))
        return NULL;
    json_each (item, list)
        if (!add(&outputs, read_output(decoder, item, statements)))
            return NULL;
    return outputs.expr;
}

static Expr *read_head(Decoder *decoder, ExprKind kind, const Body *body)
{
    Expr *head = new_expr(decoder, kind, body->whole);
    return !body->name || decoder_text(decoder, body->name, &head->name) ? head : NULL;
}

static Expr *read_nested(Decoder *decoder, const Json *json)
{
    Body body = {.whole = json};
    const JsonField fields[] = {{"name", &body.name, false},
                                {"inputs", &body.inputs, false},
                                {"nodes", &body.nodes, false},
                                {"outputs", &body.outputs, true},
                                {0}};
    if (!decoder_fields(decoder, json, "a nested graph", fields))
        return NULL;
    Parent graph = {.expr = read_head(decoder, EXPR_GRAPH, &body)};
    Parent inputs = {.expr = new_expr(decoder, EXPR_LIST, json)},
           statements = {.expr = new_expr(decoder, EXPR_LIST, json)};
    if (!graph.expr || !add_each(decoder, &inputs, body.inputs, read_input) ||
        !add_each(decoder, &statements, body.nodes, read_node))
        return NULL;
    add(&graph, inputs.expr);
    add(&graph, statements.expr);
    return add(&graph, read_outputs(decoder, body.outputs, &statements)) ? graph.expr : NULL;
}

/* The main graph and the functions are built node by node, so that only one tree exists at a time. */
static bool build_body(Decoder *decoder, Reader *reader, const Body *body, Expr *name, const Json *parameters)
{
    Parent head = {.expr = name};
    if (!name || !add_each(decoder, &head, body->inputs, read_input) ||
        !add_keys(decoder, &head, parameters, read_literal) || !reader_begin_graph(reader, head.expr) ||
        !decoder_expect(decoder, body->nodes, JSON_LIST))
        return false;
    ArenaMark mark = arena_mark(&decoder->scratch);
    json_each (node, body->nodes) {
        const Expr *statement = read_node(decoder, node);
        if (!statement || !reader_statement(reader, statement))
            return false;
        arena_rewind(&decoder->scratch, mark);
    }
    Parent aliases = {.expr = new_expr(decoder, EXPR_LIST, body->outputs)};
    const Expr *outputs = read_outputs(decoder, body->outputs, &aliases);
    if (!outputs)
        return false;
    expr_each (alias, aliases.expr->first)
        if (!reader_statement(reader, alias))
            return false;
    return reader_end_graph(reader, outputs);
}

static bool build_function(Decoder *decoder, Reader *reader, const Json *json)
{
    Body body = {.whole = json};
    const Json *parameters;
    const JsonField fields[] = {{"op", &body.name, true},           {"inputs", &body.inputs, false},
                                {"parameters", &parameters, false}, {"nodes", &body.nodes, false},
                                {"outputs", &body.outputs, true},   {0}};
    return decoder_fields(decoder, json, "a function", fields) &&
           build_body(decoder, reader, &body, read_word(decoder, EXPR_TERM, body.name), parameters);
}

/* The file */

static bool set_version(Decoder *decoder, Str domain, const Json *json)
{
    int64_t version;
    if (!decoder->graph->dialect)
        return decoder_fail(decoder, json, "a version needs a `dialect` that has versions, such as `onnx`");
    if (graph_domain_version(decoder->graph, domain))
        return decoder_fail(decoder, json, "this domain already has a version");
    if (!decoder_integer(decoder, json, 1, &version))
        return false;
    graph_set_domain(decoder->graph, domain, version);
    return true;
}

static bool set_dialect(Decoder *decoder, Reader *reader, const Json *json)
{
    Decl use = {DECL_USE, .span = json_span(decoder->source, json)};
    if (!decoder_name(decoder, json, &use.name))
        return false;
    use.name = arena_str(&decoder->scratch, use.name);
    return reader_use(reader, &use);
}

static bool set_domains(Decoder *decoder, const Json *domains)
{
    if (!decoder_expect_map(decoder, domains))
        return false;
    json_each (item, domains) {
        const Json *key, *version;
        Str name;
        if (!decoder_entry(decoder, domains, item, &key, &version) || !decoder_text(decoder, key, &name) ||
            !set_version(decoder, name, version))
            return false;
    }
    return true;
}

static bool refuse_other_json(Decoder *decoder, const Json *root)
{
    Suggestion suggestion = {.wrong = str_of(JSON_GRAPH_KEY)};
    if (root->kind == JSON_OBJECT) {
        json_each (key, root)
            suggestion_offer(&suggestion, json_string(&decoder->scratch, decoder->source, key));
    }
    Diags *diags = decoder->diags;
    diag_error(diags, SPAN_OF_FILE(decoder->source->path),
               "this is JSON but no graph: it has no key `" JSON_GRAPH_KEY "`");
    if (suggestion.best.length)
        diag_help(diags, "is `%.*s` meant to be that key?", STR_ARG(suggestion.best));
    else if (decoder_member(decoder, root, "nodes"))
        diag_help(diags, "if it is written for regraft, add `\"" JSON_GRAPH_KEY "\": %d`", JSON_GRAPH_VERSION);
    else
        diag_help(diags,
                  "it may be a configuration or a report; if it should be a model, the download may have failed");
    return false;
}

/* Before any other key, which a newer version may have added. */
static bool check_version(Decoder *decoder, const Json *root)
{
    const Json *json = decoder_member(decoder, root, JSON_GRAPH_KEY);
    int64_t version;
    if (!json)
        return refuse_other_json(decoder, root);
    if (!decoder_integer(decoder, json, 1, &version)) {
        diag_help(decoder->diags, "it is the version of the format, which is %d", JSON_GRAPH_VERSION);
        return false;
    }
    if (version <= JSON_GRAPH_VERSION)
        return true;
    decoder_fail(decoder, json, "this graph is in version %lld of the format, and this regraft reads version %d",
                 (long long)version, JSON_GRAPH_VERSION);
    diag_help(decoder->diags, "it needs a newer regraft");
    return false;
}

static bool build_file(Decoder *decoder, Reader *reader, const Json *root)
{
    Body body = {.whole = root};
    const Json *format, *schema, *dialect, *version, *domains, *functions;
    const JsonField fields[] = {{JSON_GRAPH_KEY, &format, true},
                                {"$schema", &schema, false},
                                {"dialect", &dialect, false},
                                {"dialect_version", &version, false},
                                {"domains", &domains, false},
                                {"name", &body.name, false},
                                {"inputs", &body.inputs, false},
                                {"nodes", &body.nodes, false},
                                {"outputs", &body.outputs, true},
                                {"functions", &functions, false},
                                {0}};
    if (!check_version(decoder, root) || !decoder_fields(decoder, root, "a graph", fields) ||
        (dialect && !set_dialect(decoder, reader, dialect)) || (version && !set_version(decoder, (Str){0}, version)) ||
        !set_domains(decoder, domains) || !decoder_expect(decoder, functions, JSON_LIST))
        return false;
    reader_start(reader);
    if (!build_body(decoder, reader, &body, read_head(decoder, EXPR_CALL, &body), NULL))
        return false;
    json_each (function, functions)
        if (!build_function(decoder, reader, function))
            return false;
    return true;
}

/* A line and a column say little to the program that wrote the file. */
static void add_paths(Decoder *decoder, const Json *root, size_t first)
{
    Diags *diags = decoder->diags;
    for (size_t i = first; i < diags->items.count; i++) {
        Diagnostic *diagnostic = &diags->items.items[i];
        if (diagnostic->span.source != decoder->source)
            continue;
        Writer path = writer_to_memory(decoder->graph->heap);
        json_write_path(&path, decoder->source, root, diagnostic->span.offset);
        printable_line(&diagnostic->text, "note: the path is `%s`", writer_contents(&path).data);
        writer_free(&path);
    }
}

bool json_graph_read(Graph *graph, const Source *source, const Program *program, Diags *diags)
{
    Json *root = json_parse(graph->heap, source, diags);
    if (!root)
        return false;
    size_t errors = diags->errors, first = diags->items.count;
    Decoder decoder = {graph, source, diags, .scratch = {.heap = graph->heap}};
    Reader reader;
    reader_open(&reader, graph, source, program, diags);
    bool is_read = reader_close(&reader, build_file(&decoder, &reader, root), errors);
    add_paths(&decoder, root, first);
    arena_free(&decoder.scratch);
    heap_free(graph->heap, root);
    return is_read;
}
