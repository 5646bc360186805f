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

/* Feeds the kinds of `start`, up to TK_END, then `kind` and what follows, until the text ends or a token does not fit.
 * Returns the last token's kind. */
static int feed(Parser *parser, const int *start, int kind, Token *token)
{
    void **engine = heap_defer(parser->arena->heap, sizeof(void *), free_engine);
    *engine = grammarAlloc(malloc, parser);
    if (!*engine)
        heap_exhausted(parser->arena->heap);
    parser->stuck = false;
    for (; *start != TK_END; start++)
        grammar(*engine, *start, *token);
    for (; kind != TK_INVALID; kind = lexer_next(&parser->lexer, token)) {
        if (kind == TK_LBRACE && parser->lexer.brackets.count > MAX_BLOCK_NESTING) {
            diag_error(parser->lexer.diags, token->span, "blocks are nested more than %d deep", MAX_BLOCK_NESTING);
            kind = TK_INVALID;
            break;
        }
        if (!parser->lexer.brackets.count && kind != TK_RPAREN && kind != TK_NAME && kind != TK_OPERATOR)
            parser->is_in_pass = kind == TK_PASS;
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
    feed(parser, (int[]){start, TK_END}, kind, &token);
    vec_free(parser->arena->heap, &parser->lexer.brackets);
    return !parser->stuck && !parser->stopped;
}

/* Reads a token again, as if only that many brackets were open. */
static int read_again(Lexer *lexer, Token *token, size_t brackets)
{
    lexer->cursor = span_text(token->span).data;
    lexer->brackets.count = brackets;
    lexer->previous = lexer->before_previous = TK_NEWLINE;
    return lexer_next(lexer, token);
}

static bool is_unreserved_keyword(Str word)
{
    return str_is(word, "type") || str_is(word, "analysis") || str_is(word, "axiom") || str_is(word, "intended");
}

static bool starts_any_declaration(int kind)
{
    return lexer_starts_declaration(kind) || kind == TK_TYPE || kind == TK_ANALYSIS || kind == TK_AXIOM ||
           kind == TK_INTENDED;
}

/* Skips to the next declaration. After an error inside a pass, its other rules are read as members of it. */
static int recover(Parser *parser, int kind, Token *token, int *start)
{
    Lexer *lexer = &parser->lexer;
    for (; kind != TK_END; kind = lexer_next(lexer, token)) {
        if (kind == TK_NAME && is_unreserved_keyword(token->name) && !lexer_indent_of(token->span))
            kind = read_again(lexer, token, 0); /* an open bracket has hidden that it is a keyword */
        if (starts_any_declaration(kind) && lexer_indent_of(token->span) != SIZE_MAX)
            break;
    }
    parser->is_in_pass &=
        (kind == TK_RULE || kind == TK_TEST) && lexer->brackets.count && lexer->brackets.items[0] == '{';
    lexer->brackets.count = parser->is_in_pass;
    lexer->is_in_analysis = kind == TK_ANALYSIS;
    *start = parser->is_in_pass ? TK_START_MEMBERS : TK_START_RULES;
    if (!parser->is_in_pass)
        parser->decls = tree_add_decl(parser->decls, tree_end_pass(parser));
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
        kind = recover(&parser, feed(&parser, (int[]){start, TK_END}, kind, &token), &token, &start);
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

/* Only the syntax of graph text */

static bool ignore_use(void *context, const Decl *use)
{
    (void)context, (void)use;
    return true;
}

static bool ignore_piece(void *context, const Expr *piece)
{
    (void)context, (void)piece;
    return true;
}

/* Of the first line after a graph's opening brace, not counting those of comments and blocks. */
static size_t indent_of_body(const Source *source, uint32_t brace)
{
    for (const char *line = source->text.data + brace; (line = strchr(line, '\n'));) {
        size_t indent = strspn(++line, " \t");
        if (!strchr("#^\r\n", line[indent]))
            return indent;
    }
    return 0;
}

/* Skips to a line that starts a term, a graph or a statement of an outermost graph. Indents tell, since the brackets
 * may be what is wrong. `resumed` is where the parser started last. */
static int recover_graph(Parser *parser, int kind, Token *token, uint32_t resumed, bool *is_in_body)
{
    Lexer *lexer = &parser->lexer;
    size_t body = indent_of_body(lexer->source, lexer->last_brace);
    for (; kind != TK_END; kind = lexer_next(lexer, token)) {
        size_t indent = lexer_indent_of(token->span);
        bool is_graph = str_is(span_text(token->span), "graph") && !indent;
        bool is_word = kind == TK_NAME || kind == TK_KEY || kind == TK_QUOTED || kind == TK_OPERATOR;
        *is_in_body = !is_graph && lexer->brackets.count && lexer->brackets.items[0] == '{';
        bool is_statement = *is_in_body && indent <= body && (is_word || kind == TK_RETURN || kind == TK_BLOCK);
        if (token->span.offset > resumed && (is_graph || is_statement || (!lexer->seen_graph && is_word && !indent)))
            return read_again(lexer, token, *is_in_body);
    }
    return kind;
}

void parse_check_graph_text(Heap *heap, const Source *source, Diags *diags)
{
    static const GraphSink SINK = {NULL, ignore_use, ignore_piece, ignore_piece, ignore_piece, ignore_piece};
    static const int AT_TOP[] = {TK_START_GRAPH, TK_END};
    static const int IN_BODY[] = {TK_START_GRAPH, TK_TOP_GRAPH, TK_LPAREN, TK_RPAREN, TK_LBRACE, TK_END};
    Arena trees = {.heap = heap}, strings = {.heap = heap};
    Parser parser = parser_new(&trees, &strings, source, diags);
    parser.sink = &SINK;
    parser.lexer.is_graph_text = true;
    Token token;
    bool is_in_body = false;
    for (int kind = lexer_next(&parser.lexer, &token); kind != TK_END;) {
        uint32_t resumed = token.span.offset;
        kind = feed(&parser, is_in_body ? IN_BODY : AT_TOP, kind, &token);
        kind = recover_graph(&parser, kind, &token, resumed, &is_in_body);
    }
    vec_free(heap, &parser.lexer.brackets);
    arena_free(&trees);
    arena_free(&strings);
}
