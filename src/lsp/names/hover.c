/* Hover and signature help. */
#include "base/file.h"
#include "lsp/names/cursor.h"
#include "lsp/names/manual.h"
#include "lsp/names/names.h"
#include "lsp/names/signature.h"

enum { MAX_SHOWN_LINES = 16, MAX_SHOWN_BYTES = 2000 };

/* Its later lines lose the indentation of its first. */
static void write_code(Writer *out, Str text, uint32_t start, uint32_t end)
{
    size_t indentation = strspn(text.data + outline_line_start(text, start), " \t"),
           limit = MIN(end, start + MAX_SHOWN_BYTES), at = start;
    while (limit < end && (text.data[limit] & 0xC0) == 0x80)
        limit--;
    writer_text(out, "```regraft\n");
    for (int lines = 0; at < limit && lines < MAX_SHOWN_LINES; lines++) {
        writer_bytes(out, text.data + at, MIN(strcspn(text.data + at, "\r\n"), limit - at));
        writer_char(out, '\n');
        at = MIN(limit, at + strcspn(text.data + at, "\n") + 1);
        at += MIN(indentation, strspn(text.data + at, " \t"));
    }
    writer_text(out, at < end ? "\u2026\n```\n\n" : "```\n\n");
}

static void write_label(Arena *arena, Writer *out, const Callee *callee)
{
    writer_printf(out, "```regraft\n%s\n```\n\n", callee_label(arena, callee, NULL).data);
}

/* ONNX */

static void write_ports(Writer *out, const char *title, const Schema *schema, SchemaRun ports)
{
    static const char *const FORMS[] = {[PORT_SINGLE] = "",
                                        [PORT_OPTIONAL] = " (optional)",
                                        [PORT_VARIADIC] = " (any number)",
                                        [PORT_MIXED] = " (any number)"};
    if (ports.count)
        writer_printf(out, "\n%s:\n", title);
    for (uint32_t i = 0; i < ports.count; i++) {
        const SchemaPort *port = &schema_ports[ports.first + i];
        writer_printf(out, "- `%s`%s", port->name, FORMS[port->form]);
        const char *separator = ": ";
        for (DType dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_COUNT; dtype++) {
            if (schema_allows_dtype(schema_types(schema, port), dtype)) {
                writer_printf(out, "%s%s", separator, dtype_name(dtype));
                separator = ", ";
            }
        }
        writer_char(out, '\n');
    }
}

static void write_attribute(Arena *arena, Writer *out, const SchemaAttr *attr)
{
    static const char *const KINDS[ATTR_KIND_COUNT] = {
        "any",     "float",   "integer", "string",        "tensor",         "graph", "floats", "integers",
        "strings", "tensors", "graphs",  "sparse tensor", "sparse tensors", "type",  "types"};
    writer_printf(out, "`%s`: %s", attr->name, KINDS[attr->kind]);
    if (attr->need == NEED_DEFAULT)
        writer_printf(out, ", by default `%s`", callee_onnx_default(arena, attr).data);
    writer_text(out, attr->need == NEED_REQUIRED ? ", required\n" : "\n");
}

static void describe_onnx(Arena *arena, Writer *out, const Index *index, const SchemaOp *op)
{
    const Schema *schema = callee_onnx_schema(index, op);
    Callee callee = callee_of_onnx(arena, index, op);
    write_label(arena, out, &callee);
    writer_text(out, "An operator of ONNX. Versions:");
    for (uint32_t i = 0; i < op->versions.count; i++) {
        const Schema *version = &schema_versions[op->versions.first + i];
        writer_printf(out, "%s %u%s", i ? "," : "", version->since, version->deprecated ? " (deprecated)" : "");
    }
    writer_printf(out, ". This is version %u.\n", schema->since);
    write_ports(out, "Inputs", schema, schema->inputs);
    if (schema->attrs.count)
        writer_text(out, "\nAttributes:\n");
    for (uint32_t i = 0; i < schema->attrs.count; i++) {
        writer_text(out, "- ");
        write_attribute(arena, out, &schema_attrs[schema->attrs.first + i]);
    }
    write_ports(out, "Outputs", schema, schema->outputs);
}

/* A line for each version that has the operand. */
static void describe_onnx_operand(Arena *arena, Writer *out, const SchemaOp *op, const char *name)
{
    for (uint32_t i = 0; i < op->versions.count; i++) {
        const Schema *version = &schema_versions[op->versions.first + i];
        const SchemaAttr *attr = schema_attr_named(version, name);
        uint32_t input = schema_input_named(version, name);
        if (attr || input)
            writer_printf(out, "- `%s` version %u, ", op->name, version->since);
        if (attr) {
            writer_text(out, "attribute ");
            write_attribute(arena, out, attr);
        } else if (input) {
            writer_printf(out, "input %u, `%s`\n", input - 1, name);
        }
    }
}

/* What no file defines */

static void describe_builtin(Arena *arena, Writer *out, const Index *index, const Symbol *symbol)
{
    const SchemaOp *op = callee_onnx_op(index, symbol->kind == SYMBOL_ATTRIBUTE ? symbol->owner : symbol->name);
    if (symbol->kind == SYMBOL_OPERATOR && op)
        describe_onnx(arena, out, index, op);
    else if (symbol->kind == SYMBOL_OPERATOR)
        writer_printf(out, "The operator `%.*s`, which no `op` declares.", STR_ARG(symbol->name));
    else if (symbol->kind == SYMBOL_ATTRIBUTE && op)
        describe_onnx_operand(arena, out, op, arena_str(arena, symbol->name).data);
    else if (symbol->kind == SYMBOL_PASS || symbol->kind == SYMBOL_OPTION)
        writer_printf(out, "The built-in %s `%.*s`.", symbol_kind_name(symbol->kind), STR_ARG(symbol->name));
    for (const ManualEntry *entry = manual_functions; entry->name && symbol->kind == SYMBOL_FUNCTION; entry++)
        if (str_is(symbol->name, entry->name) && !(entry > manual_functions && str_is(symbol->name, entry[-1].name) &&
                                                   strcmp(entry[-1].row, entry->row) == 0))
            writer_printf(out, "```regraft\n%s\n```\n\n%s\n\n", entry->row, entry->meaning);
}

/* What a file defines */

static void describe_defined(Request *request, Writer *out, const Focus *focus)
{
    const Symbol *symbol = focus->symbol;
    Span definition = symbol->definition;
    Str text = definition.source->text;
    Outline outline = outline_of(request->heap, text, !focus->module);
    const Declaration *declaration = outline_find(&outline, definition.offset);
    bool is_own = declaration && (declaration->name.offset == definition.offset || symbol->kind == SYMBOL_TYPE);
    if (!definition.length) {
        outline_write_heading(out, text);
    } else if (is_own) {
        write_code(out, text, declaration->keyword.offset, declaration->end);
        outline_write_comment(out, text, declaration);
    } else {
        uint32_t start = lexeme_at(text, outline_line_start(text, definition.offset)).offset;
        writer_printf(out, "The %s `%.*s`, from:\n\n", symbol_kind_name(symbol->kind), STR_ARG(symbol->name));
        write_code(out, text, start, start + (uint32_t)strcspn(text.data + start, "\r\n"));
    }
    if (definition.source == focus->source)
        return;
    if (source_is_builtin(focus->index->program, definition.source))
        writer_printf(out, "\nFrom the built-in `%s`.",
                      source_identity(&request->arena, focus->index->program, definition.source).data);
    else
        writer_printf(out, "\nFrom `%s`.", path_base(str_of(definition.source->path)).data);
}

static void write_markdown(Writer *out, Str text)
{
    writer_text(out, "{\"kind\":\"markdown\",\"value\":");
    json_write_string(out, text);
    writer_char(out, '}');
}

void names_hover(Request *request)
{
    Focus focus;
    if (!focus_of(request, &focus) || !focus.symbol)
        return;
    Writer text = writer_to_memory(request->heap), *out = &request->result;
    if (focus.symbol->definition.source)
        describe_defined(request, &text, &focus);
    else
        describe_builtin(&request->arena, &text, focus.index, focus.symbol);
    if (!text.length)
        return;
    Span span = focus.occurrence->span;
    writer_text(out, "{\"contents\":");
    write_markdown(out, writer_contents(&text));
    writer_text(out, ",\"range\":");
    request_write_range(request, out, (Span){span.source, span.offset, focus.occurrence->end - span.offset});
    writer_char(out, '}');
}

/* Signature help */

/* The count of parameters if there is none. */
static size_t active_parameter(const Callee *callee, const Bracket *call)
{
    uint32_t inputs = call->inputs;
    for (size_t i = 0; i < callee->parameters.count; i++) {
        const Parameter *parameter = &callee->parameters.items[i];
        if (call->key.length ? str_equal(parameter->name, call->key)
                             : !parameter->is_attribute && (parameter->is_run || !inputs--))
            return i;
    }
    return callee->parameters.count;
}

static uint32_t column_of(Request *request, const Lines *label, size_t offset)
{
    return lines_position(label, request->workspace->encoding, (uint32_t)offset).character;
}

static void write_signature(Request *request, const Callee *callee, size_t active)
{
    Writer *out = &request->result;
    bool takes_offsets = request_client_can(
        request, "textDocument.signatureHelp.signatureInformation.parameterInformation.labelOffsetSupport");
    size_t *starts = arena_new(&request->arena, size_t, callee->parameters.count);
    Lines label = lines_of(request->heap, callee_label(&request->arena, callee, starts));
    writer_printf(out, "{\"activeSignature\":0,\"activeParameter\":%zu,\"signatures\":[{\"label\":", active);
    json_write_string(out, label.text);
    if (callee->comment.length) {
        writer_text(out, ",\"documentation\":");
        write_markdown(out, callee->comment);
    }
    writer_text(out, ",\"parameters\":[");
    for (size_t i = 0; i < callee->parameters.count; i++) {
        Str text = callee->parameters.items[i].text;
        json_separate(out);
        writer_text(out, "{\"label\":");
        if (takes_offsets)
            writer_printf(out, "[%u,%u]", column_of(request, &label, starts[i]),
                          column_of(request, &label, starts[i] + text.length));
        else
            json_write_string(out, text);
        writer_char(out, '}');
    }
    writer_text(out, "]}]}");
}

void names_signature_help(Request *request)
{
    Focus focus;
    if (!focus_of(request, &focus))
        return;
    Cursor cursor = cursor_at(request->heap, focus.source->text, !focus.module, focus.offset);
    for (size_t i = cursor.brackets.count; i-- > 0 && !cursor.is_in_comment && cursor.brackets.items[i].mark != '{';) {
        const Bracket *call = &cursor.brackets.items[i];
        if (call->mark != '(' || (call->before.kind != LEXEME_NAME && call->before.kind != LEXEME_OPERATOR))
            continue;
        Callee callee;
        if (!cursor_is_head(&cursor, call) &&
            callee_find(&request->arena, &focus, call->before.text, call->inputs, &callee))
            write_signature(request, &callee, active_parameter(&callee, call));
        return;
    }
}
