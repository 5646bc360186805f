/* Feeds tokens to the grammar, and explains where it gets stuck. */
#include "parser.h"

#include <stdlib.h>

#include "base/file_type.h"
#include "grammar.h"

enum { MAX_BLOCK_NESTING = 1000 };

static void describe_expected(Writer *out, const Expected *expected)
{
    static const struct {
        int kind;
        const char *text;
    } names[] = {
        {TK_ARROW, "`=>`"},   {TK_THEN, "`then`"},        {TK_ELSE, "`else`"}, {TK_EQUALS, "`=`"},
        {TK_COLON, "`:`"},    {TK_COMMA, "`,`"},          {TK_LBRACE, "`{`"},  {TK_RPAREN, "`)`"},
        {TK_RBRACKET, "`]`"}, {TK_RETURN, "`return`"},    {TK_NAME, "a name"}, {TK_STRING, "a string"},
        {TK_RBRACE, "`}`"},   {TK_NEWLINE, "a new line"},
    };
    if (expected->kinds[TK_LITERAL]) {
        writer_text(out, "an expression");
        return;
    }
    if (expected->kinds[TK_PIPELINE]) {
        writer_text(out, "a declaration, such as `rule`, `pass` or `test`");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (expected->kinds[names[i].kind])
            writer_printf(out, "%s%s", out->length ? " or " : "", names[i].text);
    if (!out->length)
        writer_text(out, expected->kinds[TK_OPERATOR] ? "an operator's name"
                         : expected->kinds[TK_LPAREN] ? "`(`"
                                                      : "something else");
}

/* `//` or its block form, at the token or just before it. */
static bool starts_foreign_comment(Span span)
{
    const char *at = span.source->text.data + span.offset;
    if (span.offset && at[-1] == '/')
        at--;
    return at[0] == '/' && (at[1] == '/' || at[1] == '*');
}

static void offer_help(Parser *parser, int kind, Token token, const Expected *expected)
{
    static const char *const keywords[] = {"use",  "import", "op",       "option", "fn",      "pattern",
                                           "rule", "pass",   "pipeline", "test",   "intended"};
    const Lexer *lexer = &parser->lexer;
    Str text = span_text(token.span);
    bool is_word = text.length && text.data[0] >= 'a' && text.data[0] <= 'z';
    Suggestion suggestion = {.wrong = text};
    for (size_t i = 0; i < COUNT_OF(keywords) && expected->kinds[TK_PIPELINE]; i++)
        suggestion_offer(&suggestion, str_of(keywords[i]));
    if (diag_suggest(lexer->diags, &suggestion))
        return;
    if (kind == TK_NAME && str_is(text, "op") && expected->kinds[TK_PIPELINE])
        diag_help(lexer->diags, "an operator's name must follow: upper-case, or in backticks");
    else if (kind == TK_EQUALS || kind == TK_KEY)
        diag_help(lexer->diags, "`==` compares, and `=>` comes before a rule's result");
    else if (str_is(text, ">") && lexer->before_previous == TK_MINUS)
        diag_help(lexer->diags, "the arrow is written `=>`");
    else if (kind == TK_OPERATOR && expected->kinds[TK_NAME])
        diag_help(lexer->diags, "variables, functions and options start with a lower-case letter");
    else if (kind == TK_NAME && expected->kinds[TK_OPERATOR])
        diag_help(lexer->diags, "an operator starts with an upper-case letter, or goes in backticks");
    else if (lexer->before_previous == TK_RULE && kind != TK_COLON)
        diag_help(lexer->diags, "a rule is `rule NAME: PATTERN => RESULT`");
    else if (starts_foreign_comment(token.span))
        diag_help(lexer->diags, "a comment starts with `#`");
    else if (str_is(text, "*") && lexer->before_previous == TK_TIMES)
        diag_help(lexer->diags, "a power is `pow(a, b)`");
    else if (kind == TK_COMPARE)
        diag_help(lexer->diags, "a comparison takes two values; join several with `and`");
    else if (kind == TK_COMMA && expected->kinds[TK_RBRACE])
        diag_help(lexer->diags, "nothing but space stands between the names in braces");
    else if (expected->kinds[TK_PIPELINE] &&
             (kind == TK_IF || kind == TK_LET || str_is(text, "when") || str_is(text, "where")))
        diag_help(lexer->diags,
                  "any `if` and `let` clauses stand before the arrow, and only one `if` after the result");
    else if (is_word && lexer->brackets.count && (expected->kinds[TK_NAME] || lexer_starts_declaration(kind)))
        diag_help(lexer->diags, "`%.*s` is a reserved word; if a bracket is not missing before it, choose another name",
                  STR_ARG(text));
    else if (!lexer->is_graph_text && !lexer->brackets.count &&
             (expected->kinds[TK_ARROW] || expected->kinds[TK_COLON]))
        diag_help(lexer->diags, "a rule is `rule NAME: PATTERN => RESULT`, and a test `test \"NAME\": TERM => TERM`");
    else if (expected->kinds[TK_RPAREN] || expected->kinds[TK_RBRACKET] || (kind == TK_END && lexer->brackets.count))
        diag_help(lexer->diags, "a comma or a closing bracket may be missing before this");
}

void parser_stuck(Parser *parser, int kind, Token token, const Expected *expected)
{
    parser->stuck = true;
    if (parser->stopped)
        return;
    Writer wanted = writer_to_memory(parser->arena->heap);
    describe_expected(&wanted, expected);
    Str found = span_text(token.span);
    if (kind == TK_END || kind == TK_NEWLINE)
        diag_error(parser->lexer.diags, token.span, "expected %s, but the %s ends", writer_contents(&wanted).data,
                   found.length ? "line" : "text");
    else
        diag_error(parser->lexer.diags, token.span, "expected %s, not `%.*s`", writer_contents(&wanted).data,
                   (int)MIN(found.length, 40), found.data);
    writer_free(&wanted);
    offer_help(parser, kind, token, expected);
}

void parser_emit(Parser *parser, bool (*take)(void *, const Expr *), const Expr *piece)
{
    parser->stopped = parser->stopped || !take(parser->sink->context, piece);
    arena_rewind(parser->arena, (ArenaMark){0});
}

void parser_use(Parser *parser, const Decl *use)
{
    parser->stopped = parser->stopped || !parser->sink->use(parser->sink->context, use);
}

static void free_engine(void *engine)
{
    grammarFree(*(void **)engine, free);
    *(void **)engine = NULL;
}

/* Feeds `kind` and what follows, until the text ends or a token does not fit. Returns the last token's kind. */
static int feed(Parser *parser, int start, int kind, Token *token)
{
    void **engine = heap_defer(parser->arena->heap, sizeof(void *), free_engine);
    *engine = grammarAlloc(malloc, parser);
    if (!*engine)
        heap_exhausted(parser->arena->heap);
    parser->stuck = false;
    grammar(*engine, start, *token);
    for (; kind != TK_INVALID; kind = lexer_next(&parser->lexer, token)) {
        if (kind == TK_LBRACE && parser->lexer.brackets.count > MAX_BLOCK_NESTING) {
            diag_error(parser->lexer.diags, token->span, "blocks are nested more than %d deep", MAX_BLOCK_NESTING);
            kind = TK_INVALID;
            break;
        }
        grammar(*engine, kind, *token);
        if ((kind == TK_LBRACE || kind == TK_RPAREN) && parser->lexer.seen_graph && parser->sink &&
            parser->lexer.brackets.count == 1 && parser->lexer.brackets.items[0] == '{')
            plain_statements(parser, *engine);
        if (kind == TK_END || parser->stuck || parser->stopped)
            break;
    }
    parser->stuck |= kind == TK_INVALID;
    free_engine(engine);
    return kind;
}

static Parser parser_new(Arena *arena, Arena *strings, const Source *source, Diags *diags)
{
    return (Parser){.arena = arena, .lexer = {source, source->text.data, strings, diags}};
}

static bool parse_whole(Parser *parser, int start)
{
    Token token;
    int kind = lexer_next(&parser->lexer, &token);
    feed(parser, start, kind, &token);
    vec_free(parser->arena->heap, &parser->lexer.brackets);
    return !parser->stuck && !parser->stopped;
}

static bool begins_line(Span span)
{
    const char *text = span.source->text.data;
    while (span.offset && (text[span.offset - 1] == ' ' || text[span.offset - 1] == '\t'))
        span.offset--;
    return !span.offset || text[span.offset - 1] == '\n';
}

/* Skips to the next declaration. After an error inside a pass, its other rules are read as members of one. */
static int recover(Parser *parser, int kind, Token *token, int *start)
{
    Lexer *lexer = &parser->lexer;
    while (kind != TK_END && !(lexer_starts_declaration(kind) && begins_line(token->span)))
        kind = lexer_next(lexer, token);
    bool in_pass = (kind == TK_RULE || kind == TK_TEST) && lexer->brackets.count && lexer->brackets.items[0] == '{';
    lexer->brackets.count = in_pass;
    *start = in_pass ? TK_START_MEMBERS : TK_START_RULES;
    return kind;
}

Decl *parse_rules(Arena *arena, const Source *source, Diags *diags)
{
    if (sniff_file_type(source->text)) {
        diag_error(diags, SPAN_OF_FILE(source->path), "this is not a file of rules but %s",
                   sniff_file_type(source->text));
        return NULL;
    }
    if (memchr(source->text.data, '\0', source->text.length)) {
        diag_error(diags, SPAN_OF_FILE(source->path), "this is a binary file, not a file of rules");
        return NULL;
    }
    Parser parser = parser_new(arena, arena, source, diags);
    Token token;
    int start = TK_START_RULES, kind = lexer_next(&parser.lexer, &token);
    while (kind != TK_END)
        kind = recover(&parser, feed(&parser, start, kind, &token), &token, &start);
    vec_free(arena->heap, &parser.lexer.brackets);
    return parser.decls.first;
}

Expr *parse_expression(Arena *arena, const Source *source, Diags *diags)
{
    Parser parser = parser_new(arena, arena, source, diags);
    return parse_whole(&parser, TK_START_EXPRESSION) ? parser.expr : NULL;
}

bool parse_graph_text(Heap *heap, const Source *source, const GraphSink *sink, Diags *diags)
{
    Arena trees = {.heap = heap}, strings = {.heap = heap}; /* names with escapes stay until the heap closes */
    Parser parser = parser_new(&trees, &strings, source, diags);
    parser.sink = sink;
    parser.lexer.is_graph_text = true;
    bool read = parse_whole(&parser, TK_START_GRAPH);
    arena_free(&trees);
    return read;
}
