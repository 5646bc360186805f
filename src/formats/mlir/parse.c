/* Feeds tokens to the grammar, whose actions and errors are here too. */
#include <stdlib.h>

#include "base/file.h"
#include "formats/mlir/grammar.h"
#include "formats/mlir/mlir.h"
#include "formats/mlir/parser.h"

enum { MAX_RESULTS = 1 << 20, MAX_QUOTED = 40, MAX_SNIFFED = 200 };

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
    *attribute = (MlirAttribute){form, .text = text};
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
    if (kind == MLIR_UNCLOSED)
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

static void free_engine(void *engine)
{
    mlir_grammarFree(*(void **)engine, free);
    *(void **)engine = NULL;
}

static void feed(MlirParser *parser, void *engine)
{
    Str text = parser->source->text;
    const char *cursor = text.data;
    int depth = 0;
    for (int kind = MLIR_INVALID; kind != MLIR_END && !parser->has_failed;) {
        MlirToken token = {.gap = cursor};
        kind = mlir_scan(&cursor, &token.text);
        depth += kind == MLIR_LPAREN || kind == MLIR_LBRACKET || kind == MLIR_LBRACE;
        depth -= kind == MLIR_RPAREN || kind == MLIR_RBRACKET || kind == MLIR_RBRACE;
        if (depth > MLIR_MAX_BRACKETS)
            kind = MLIR_UNCLOSED;
        if (kind == MLIR_END && cursor < text.data + text.length && fail(parser))
            diag_error(parser->diags, mlir_span(parser->source, token.text),
                       "unexpected control code 0x00: this is not plain text");
        else
            mlir_grammar(engine, kind, token);
    }
}

MlirFile *mlir_parse(Arena *arena, const Source *source, Diags *diags)
{
    MlirParser parser = {arena, source, diags, .file = arena_new(arena, MlirFile, 1)};
    parser.file->text = parser.file->tail = source->text;
    void **engine = heap_defer(arena->heap, sizeof(void *), free_engine);
    *engine = mlir_grammarAlloc(malloc, &parser);
    if (!*engine)
        heap_exhausted(arena->heap);
    feed(&parser, *engine);
    free_engine(engine);
    vec_free(arena->heap, &parser.definitions);
    return parser.has_failed ? NULL : parser.file;
}

/* Graph text cannot start as a module or a generic operator does. To it, the aliases above those would be comments.
 * `start` need not end in a NUL. */
bool mlir_is_module(const char *path, Str start)
{
    static const char *const openings[] = {"module {", "module @", "module attributes", "func.func ", "// ", "{-#"};
    if (path_has_extension(path, ".mlir") || path_has_extension(path, ".graph"))
        return path_has_extension(path, ".mlir");
    while (start.length && start.data[0] && strchr("#!\n\r\t ", start.data[0])) {
        const char *end = strchr("#!", start.data[0]) ? memchr(start.data, '\n', start.length) : start.data;
        if (!end)
            return false;
        start = mlir_join((Str){end + 1, 0}, start);
    }
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (str_starts_with(start, str_of(openings[i])))
            return true;
    char line[MAX_SNIFFED + 1] = {0};
    for (size_t i = 0; i < MIN(start.length, MAX_SNIFFED); i++)
        line[i] = start.data[i];
    const char *cursor = line;
    int first = mlir_scan(&cursor, &(Str){0}), second = mlir_scan(&cursor, &(Str){0});
    return first == MLIR_VALUE || (first == MLIR_STRING && second == MLIR_LPAREN);
}
