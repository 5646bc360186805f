/* Feeds tokens to the grammar. */
#include "parser.h"

#include <stdlib.h>

#include "base/file_type.h"
#include "grammar.h"

enum { MAX_BLOCK_NESTING = 1000 };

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
