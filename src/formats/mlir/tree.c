/* The grammar's actions, and its errors. */
#include "formats/mlir/grammar.h"
#include "formats/mlir/parser.h"

enum { MAX_RESULTS = 1 << 20, MAX_QUOTED = 40 };

static bool fail(MlirParser *parser)
{
    bool is_first = !parser->has_failed;
    parser->has_failed = true;
    return is_first;
}

Str mlir_comments_before(MlirToken token)
{
    Str gap = {token.gap, (size_t)(token.text.data - token.gap)};
    return memchr(gap.data, '/', gap.length) ? gap : (Str){0};
}

MlirName *mlir_new_name(MlirParser *parser, Str token, Str number, uint32_t otherwise)
{
    MlirName *name = arena_take(parser->arena, 1, sizeof *name);
    *name = (MlirName){{token.data + 1, token.length - 1}, number.length ? 0 : otherwise, NULL};
    for (size_t i = 0; i < number.length && name->number <= MAX_RESULTS; i++) {
        bool is_digit = number.data[i] >= '0' && number.data[i] <= '9';
        name->number = is_digit ? name->number * 10 + (uint32_t)(number.data[i] - '0') : ANY_COUNT;
    }
    if ((name->number > MAX_RESULTS || name->number < otherwise) && fail(parser))
        diag_error(parser->diags, mlir_span(parser->source, number), "a number from %u to %d must stand here",
                   otherwise, MAX_RESULTS);
    return name;
}

MlirAttribute *mlir_new_attribute(MlirParser *parser, MlirForm form, Str text)
{
    MlirAttribute *attribute = arena_take(parser->arena, 1, sizeof *attribute);
    *attribute = (MlirAttribute){text, .form = form};
    return attribute;
}

void mlir_set_dictionaries(MlirOp *op, MlirDictionary properties, MlirDictionary attributes)
{
    op->properties = properties.text;
    op->attributes = attributes.text;
    mlir_each (entry, properties.entries.first)
        entry->is_property = true;
    op->entries = attributes.entries.first;
    if (properties.entries.first) {
        properties.entries.last->next = op->entries;
        op->entries = properties.entries.first;
    }
}

/* `value` is NULL for resources. */
void mlir_define(MlirParser *parser, MlirToken name, MlirAttribute *value)
{
    Str text = mlir_join((Str){name.gap, 0}, value ? value->text : name.text);
    vec_push(parser->arena->heap, &parser->definitions, text);
    if (!value)
        return;
    value->key = name.text;
    value->next = parser->file->aliases;
    parser->file->aliases = value;
}

void mlir_note_top_op(MlirParser *parser, const MlirOp *op)
{
    vec_each (definition, &parser->definitions)
        vec_push(parser->arena->heap, &parser->file->head, *definition);
    parser->definitions.count = 0;
    Str text = parser->source->text, last = op->location.length ? op->location : op->signature;
    if (last.length)
        parser->file->tail = mlir_join((Str){last.data + last.length, 0}, text);
}

void mlir_refuse_custom(MlirParser *parser, MlirToken name)
{
    if (!fail(parser))
        return;
    diag_error(parser->diags, mlir_span(parser->source, name.text),
               "this is MLIR's custom syntax, and only its generic form can be read");
    diag_help(parser->diags, "convert the file with `mlir-opt --mlir-print-op-generic`");
}

static const char *describe_expected(const bool *expects)
{
    static const struct {
        int kind;
        const char *text;
    } usual[] = {{MLIR_NUMBER, "an attribute"}, {MLIR_BANG, "a type"},  {MLIR_STRING, "a name"}, {MLIR_EQUALS, "`=`"},
                 {MLIR_ARROW, "`->`"},          {MLIR_RPAREN, "`)`"},   {MLIR_RBRACKET, "`]`"},  {MLIR_RBRACE, "`}`"},
                 {MLIR_GREATER, "`>`"},         {MLIR_COLON, "`:`"},    {MLIR_LPAREN, "`(`"},    {MLIR_LBRACE, "`{`"},
                 {MLIR_VALUE, "a value"},       {MLIR_LABEL, "a block"}};
    if (expects[MLIR_STRING] && (expects[MLIR_VALUE] || expects[MLIR_RESOURCES]))
        return "an operator";
    if (expects[MLIR_NUMBER] && !expects[MLIR_STRING])
        return "a number";
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (expects[usual[i].kind])
            return usual[i].text;
    return "something else";
}

void mlir_refuse_token(MlirParser *parser, int kind, MlirToken token, const bool *expects)
{
    if (!fail(parser))
        return;
    Span span = mlir_span(parser->source, token.text);
    if (kind == MLIR_INVALID && !token.text.data[0])
        diag_error(parser->diags, span, "unexpected control code 0x00: this is not plain text");
    else if (kind == MLIR_UNCLOSED)
        diag_error(parser->diags, span, "these brackets do not match, or are nested more than %d deep",
                   MLIR_MAX_BRACKETS);
    else if (kind == MLIR_INVALID && token.text.data[0] == '"')
        diag_error(parser->diags, span, "this string does not end on its line");
    else if (kind == MLIR_END)
        diag_error(parser->diags, (Span){parser->source, (uint32_t)(token.gap - parser->source->text.data), 0},
                   "the file ends too early: it may have been cut short");
    else
        diag_error(parser->diags, span, "expected %s, not `%.*s`", describe_expected(expects),
                   (int)MIN(token.text.length, MAX_QUOTED), token.text.data);
}
