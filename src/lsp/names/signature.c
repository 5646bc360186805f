#include "lsp/names/signature.h"

#include "lang/builtin/builtin.h"
#include "lsp/names/manual.h"

/* `open` is the offset of a `(`, if there are parameters. Spaces, line ends and comments become one space. */
static void read_parameters(Arena *arena, Callee *callee, Str text, uint32_t open)
{
    Lexeme token = lexeme_at(text, open);
    if (!lexeme_is(token, "("))
        return;
    Writer spelt = writer_to_memory(arena->heap);
    Parameter parameter = {0};
    for (size_t depth = 1; depth && token.kind != LEXEME_END;) {
        uint32_t end = token.end;
        token = lexeme_at(text, end);
        depth += words_have("( [", token.text);
        depth -= words_have(") ]", token.text);
        if (depth && !(depth == 1 && lexeme_is(token, ","))) {
            if (!spelt.length)
                parameter.name = token.text;
            else if (token.offset > end)
                writer_char(&spelt, ' ');
            parameter.is_attribute |=
                lexeme_is(token, "=") && parameter.name.data + parameter.name.length == text.data + end;
            parameter.is_run |= lexeme_is(token, "...") || lexeme_is(token, "\u2026");
            writer_str(&spelt, token.text);
        } else if (spelt.length) {
            parameter.text = writer_take(&spelt, arena);
            vec_push(arena->heap, &callee->parameters, parameter);
            parameter = (Parameter){0};
        }
    }
}

Callee callee_declared_at(Arena *arena, Span name)
{
    Str text = name.source->text;
    Lexeme token = lexeme_at(text, name.offset);
    Callee callee = {.name = token.text};
    read_parameters(arena, &callee, text, token.end);
    Declaration line = {lexeme_at(text, outline_line_start(text, name.offset)), token, .end = token.end};
    if (lexeme_is(line.keyword, "analysis"))
        callee.parameters.count = MIN(callee.parameters.count, 1); /* the second names its fact */
    Writer comment = writer_to_memory(arena->heap);
    outline_write_comment(&comment, text, &line);
    callee.comment = writer_take(&comment, arena);
    return callee;
}

/* ONNX */

const SchemaOp *callee_onnx_op(const Index *index, Str name)
{
    uint32_t number = index->has_onnx ? schema_find(name) : 0;
    return number ? &schema_ops[number - 1] : NULL;
}

const Schema *callee_onnx_schema(const Index *index, const SchemaOp *op)
{
    const Schema *schema = index->opset && !op->domain ? schema_at(op, index->opset) : NULL;
    return schema ? schema : schema_newest(op);
}

Str callee_onnx_default(Arena *arena, const SchemaAttr *attr)
{
    if (attr->need != NEED_DEFAULT)
        return str_of("");
    if (attr->kind == ATTR_STRING)
        return str_of(arena_printf(arena, "\"%s\"", attr->text));
    if (attr->kind == ATTR_INT || attr->kind == ATTR_FLOAT)
        return str_of(arena_printf(arena, "%g", attr->number));
    const char *quote = attr->kind == ATTR_STRINGS ? "\"" : "";
    Writer list = writer_to_memory(arena->heap);
    writer_char(&list, '[');
    for (const char *item = attr->text; *item; item += strspn(item, " ")) {
        size_t length = strcspn(item, " ");
        writer_printf(&list, "%s%s%.*s%s", item == attr->text ? "" : ", ", quote, (int)length, item, quote);
        item += length;
    }
    writer_char(&list, ']');
    return writer_take(&list, arena);
}

Callee callee_of_onnx(Arena *arena, const Index *index, const SchemaOp *op)
{
    static const char *const MARKS[] = {
        [PORT_SINGLE] = "", [PORT_OPTIONAL] = "?", [PORT_VARIADIC] = "...", [PORT_MIXED] = "..."};
    const Schema *schema = callee_onnx_schema(index, op);
    Callee callee = {str_of(op->name), .onnx = op};
    for (uint32_t i = 0; i < schema->inputs.count; i++) {
        const SchemaPort *port = &schema_ports[schema->inputs.first + i];
        Str text = str_of(arena_printf(arena, "%s%s", port->name, MARKS[port->form]));
        vec_push(arena->heap, &callee.parameters,
                 (Parameter){str_of(port->name), text, false, port->form >= PORT_VARIADIC});
    }
    for (uint32_t i = 0; i < schema->attrs.count; i++) {
        const SchemaAttr *attr = &schema_attrs[schema->attrs.first + i];
        const char *value = attr->need == NEED_OPTIONAL ? "none" : "\u2026";
        if (attr->need == NEED_DEFAULT)
            value = callee_onnx_default(arena, attr).data;
        Str text = str_of(arena_printf(arena, "%s=%s", attr->name, value));
        vec_push(arena->heap, &callee.parameters, (Parameter){str_of(attr->name), text, true, false});
    }
    return callee;
}

/* Built-in functions */

/* For one whose parameters the manual does not name. */
static void make_up_parameters(Arena *arena, Callee *callee, const Builtin *builtin)
{
    for (uint32_t i = 0; builtin && i < MIN(builtin->max, builtin->min + 2); i++) {
        bool is_run = i >= builtin->min && builtin->max == ANY_COUNT;
        const char *mark = is_run ? "..." : "?";
        Str text = str_of(arena_printf(arena, "%c%s", 'a' + (int)i, i < builtin->min ? "" : mark));
        vec_push(arena->heap, &callee->parameters, (Parameter){text, text, false, is_run});
        if (is_run)
            break;
    }
}

bool callee_of_builtin(Arena *arena, Str name, uint32_t inputs, Callee *callee)
{
    *callee = (Callee){0};
    for (const ManualEntry *entry = manual_functions; entry->name; entry++) {
        if (!str_is(name, entry->name) || (callee->name.length && callee->parameters.count > inputs))
            continue;
        *callee = (Callee){str_of(entry->name),
                           .comment = str_of(arena_printf(arena, "`%s`: %s", entry->row, entry->meaning))};
        if (*entry->parameters)
            read_parameters(arena, callee, str_of(entry->parameters), 0);
        else
            make_up_parameters(arena, callee, builtin_find(name));
    }
    return callee->name.length;
}

/* Any */

/* The place of its name; no place if there is none. */
static Span find_declaration(Arena *arena, const Focus *focus, Str name)
{
    const Program *program = focus->index->program;
    if (program) {
        const Def *def = program_declaration(program, op_find(&program->ops, name));
        if (!def)
            def = program_lookup(program, focus->module, NAMES_CALLABLE, name);
        return def ? def->decl->span : (Span){0};
    }
    Outline outline = outline_of(arena->heap, focus->source->text, true);
    vec_each (graph, &outline)
        if (graph->name.kind == LEXEME_OPERATOR && str_equal(graph->name.text, name))
            return (Span){focus->source, graph->name.offset, (uint32_t)name.length};
    return (Span){0};
}

bool callee_find(Arena *arena, const Focus *focus, Str name, uint32_t inputs, Callee *callee)
{
    if (name.length > 2 && name.data[0] == '`' && focus->module)
        name = (Str){name.data + 1, name.length - 2};
    Span declared = find_declaration(arena, focus, name);
    const SchemaOp *op = callee_onnx_op(focus->index, name);
    if (declared.source)
        *callee = callee_declared_at(arena, declared);
    else if (op)
        *callee = callee_of_onnx(arena, focus->index, op);
    return declared.source || op || callee_of_builtin(arena, name, inputs, callee);
}

Str callee_label(Arena *arena, const Callee *callee, size_t *starts)
{
    Writer label = writer_to_memory(arena->heap);
    writer_printf(&label, "%.*s(", STR_ARG(callee->name));
    for (size_t i = 0; i < callee->parameters.count; i++) {
        if (i)
            writer_text(&label, ", ");
        if (starts)
            starts[i] = label.length;
        writer_str(&label, callee->parameters.items[i].text);
    }
    writer_char(&label, ')');
    return writer_take(&label, arena);
}
